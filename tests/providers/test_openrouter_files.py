import os

import pytest

from hive.errors import Failure
from hive_openrouter import files


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "work").mkdir()
    (outside := tmp_path / "work-other").mkdir()
    (outside / "secret").write_text("secret")
    (root / "data").mkdir()
    (root / "data" / "token").write_text("secret")
    (root / "folder-link").symlink_to(outside)
    (root / "file-link").symlink_to(outside / "secret")
    (root / "dangling").symlink_to(outside / "new")
    return root


@pytest.fixture
def folder(root):
    (root.parent / "alias").symlink_to(root)
    return files.Folder(str(root.parent / "alias"), str(root / "data"))


@pytest.mark.parametrize(
    "path",
    [
        "../work-other/secret",
        "{outside}/secret",
        "folder-link/secret",
        "folder-link/new/deep",
        "folder-link/../work-other/secret",
        "missing/../folder-link/secret",
        "file-link",
        "dangling",
        "data/token",
    ],
)
def test_no_tool_leaves_the_folder(folder, root, path):
    path = path.format(outside=(outside := root.parent / "work-other"))
    for use in (
        lambda: files.read(folder, path),
        lambda: files.write(folder, path, "x"),
        lambda: files.edit(folder, path, "secret", "x", False),
        lambda: files.search(folder, "secret", path, "*"),
    ):
        with pytest.raises(Failure, match=r"outside the working folder|data folder"):
            use()
    assert [(each.name, each.read_text()) for each in outside.iterdir()] == [("secret", "secret")]


def test_a_search_follows_no_link_out(folder, root):
    (root / "src").mkdir()
    (root / "src" / "a.py").write_text("one\nA Secret\n")
    assert files.search(folder, "secret", ".", "*") == "src/a.py:2: A Secret"
    assert files.search(folder, "", ".", "**/*.py") == "src/a.py"


def test_a_link_made_after_the_check_is_not_followed(folder, root):
    real = folder.locate("later/secret")
    (root / "later").symlink_to(root.parent / "work-other")
    for use in (lambda: folder.text(real), lambda: folder.replace(real, "x")):
        with pytest.raises(OSError, match=r"Not a directory|symbolic links"):
            use()


def test_an_edit_keeps_links_the_mode_the_mark_and_the_line_endings(folder, root):
    (real := root / "run.sh").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\ntwo\r\n")
    real.chmod(0o750)
    (root / "link").symlink_to("run.sh")
    assert files.read(folder, "link") == "one\ntwo\ntwo"
    with pytest.raises(Failure, match="2 times"):
        files.edit(folder, "link", "two", "2", False)
    files.edit(folder, "link", "one\ntwo", "1\n2", False)
    files.edit(folder, "link", "two", "3\n4", False)
    assert real.read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n3\r\n4\r\n"
    assert real.stat().st_mode & 0o777 == 0o750
    assert (root / "link").is_symlink()


def test_what_is_not_text_is_refused_without_waiting(folder, root):
    os.mkfifo(root / "pipe")
    (root / "binary").write_bytes(b"\xff\x00")
    with (root / "huge").open("wb") as huge:
        huge.truncate(files.LARGEST_FILE + 1)
    for path, why in {
        "pipe": "not a file",
        ".": "not a",
        "binary": "UTF-8",
        "huge": "limit",
    }.items():
        with pytest.raises(Failure, match=why):
            files.read(folder, path)
    for path in ("pipe", ".", ".git/hooks/pre-commit", "a\0b"):
        with pytest.raises(Failure):
            files.write(folder, path, "x")


def test_a_long_file_is_read_in_pages(folder):
    files.write(folder, "new/long.txt", "".join(f"{number}\n" for number in range(1, 11)))
    assert files.read(folder, "new/long.txt", 3, 2) == "3\n4\n[It goes on at line 5 of 10.]"
    assert files.read(folder, "new/long.txt", 11) == "[It has 10 lines.]"

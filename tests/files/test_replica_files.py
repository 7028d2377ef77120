import os

import pytest

from hive.domain.manifests.paths import GENERATED
from hive.log.blobs import blob_name
from hive.runtime import replica_files
from hive.runtime.replica_files import apply, read, scan

MIB = 2**20


def held(content, executable=False):
    return blob_name(content), executable


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


@pytest.fixture
def root(tmp_path):
    for name in ("root", "outside"):
        (tmp_path / name).mkdir()
    (tmp_path / "outside/x").write_bytes(b"private")
    return tmp_path / "root"


def test_a_scan_leaves_out_links_pipes_generated_trees_and_private_paths(root):
    for name in (*GENERATED, "src", "home"):
        (root / name).mkdir()
        (root / name / "build").touch()
    (root / "link").symlink_to(root.parent / "outside")
    (root / "file-link").symlink_to(root.parent / "outside/x")
    os.mkfifo(root / "pipe")
    found = scan(str(root), [str(root / "home")])
    assert (found["folders"], list(found["files"]), found["skipped"]) == (
        ["src"],
        ["src/build"],
        {},
    )


def test_the_limits_are_reached_and_not_passed(root, monkeypatch):
    for number in range(4):
        sparse(root / str(number), 32 * MIB)
    sparse(root / "over", 32 * MIB + 1)
    found = scan(str(root), [])
    assert not found["excess"] and len(found["files"]) == 4 and "32 MiB" in found["skipped"]["over"]
    sparse(root / "last", 1)
    assert scan(str(root), [])["excess"] == "128 MiB"
    (root / "last").unlink()
    monkeypatch.setattr(replica_files, "MOST_ENTRIES", 5)
    assert not scan(str(root), [])["excess"]
    (root / "folder").mkdir()
    assert scan(str(root), [])["excess"] == "5 files and folders"


def test_nothing_is_read_written_or_removed_through_a_link(root):
    (root / "link").symlink_to(outside := root.parent / "outside")
    (root / "x").symlink_to(outside / "x")
    assert [each[0] for each in read(str(root), ["link/x", "x"])] == [None, None]
    old, new = held(b"private"), held(b"new")
    changes = [
        (path, *change, b"new") for path in ("link/x", "x") for change in ((old, new), (old, None))
    ]
    changes += [
        ("link/y", None, new, b"new"),
        ("x", None, new, b"new"),
        ("link", None, (None, False), b""),
    ]
    assert all(apply(str(root), changes))
    assert {each.name: each.read_bytes() for each in outside.iterdir()} == {"x": b"private"}


def test_an_edit_that_no_scan_has_seen_is_neither_overwritten_nor_removed(root):
    (root / "x").write_bytes(b"mine")
    old, new = held(b"base"), held(b"new")
    assert all(
        apply(str(root), [("x", old, new, b"new"), ("x", old, None, b""), ("x", None, new, b"new")])
    )
    assert {each.name: each.read_bytes() for each in root.iterdir()} == {"x": b"mine"}


def test_a_replaced_file_keeps_its_permissions_but_for_the_executable_bit(root):
    (file := root / "x").write_bytes(b"old")
    file.chmod(0o600)
    assert apply(str(root), [("x", held(b"old"), held(b"new", True), b"new")]) == [None]
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o700)

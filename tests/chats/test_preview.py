import http.client
import os
import re
import threading

import pytest

from hive_cli.preview import LARGEST_FILE, Preview


@pytest.fixture
def design(tmp_path):
    (folder := tmp_path / "design").mkdir()
    return folder


@pytest.fixture
def get(tmp_path):
    """Asks for a path just as it is written, below the preview's address unless it is absolute."""
    with Preview(str(tmp_path), "<b>Shop</b>", 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()

        def request(name):
            connection = http.client.HTTPConnection(*server.server_address)
            connection.request("GET", name if name.startswith("/") else server.prefix + name)
            reply = connection.getresponse()
            reply.text = reply.read().decode()
            connection.close()
            return reply

        yield request
        server.shutdown()


def test_the_index_lists_screens_and_shows_names_as_text(design, get):
    assert "No screens yet" in get("").text
    (design / "<i> #1.html").write_text("<h1>Cart</h1>")
    (design / "style.css").write_text("h1 {}")
    index = get("").text
    assert "<b>" not in index and "<i>" not in index and "style.css" not in index
    page = get(re.search(r'href="\./(.*?)"', index)[1])
    assert page.text.startswith("<h1>Cart</h1>")
    assert page.getheader("Content-Security-Policy").startswith("default-src 'self'")
    style = get("style.css?v=2")
    assert style.text == "h1 {}" and style.getheader("Content-Type").startswith("text/css")


def test_a_page_learns_of_any_change_in_the_folder(design, get):
    (design / "a.html").write_text("one")
    for change in (
        lambda: (design / "a.html").write_text("second"),
        lambda: (design / "new.css").write_text("x"),
        (design / "new.css").unlink,
    ):
        address, version = re.search(
            r'fetch\("(.*?)"\).*!== "(.*?)"', get("a.html").text, re.S
        ).groups()
        assert get(address).text == version
        change()
        assert get(address).text != version


def test_nothing_outside_the_design_folder_is_served(tmp_path, design, get):
    (tmp_path / "secret.html").write_text("private")
    (design / "a.html").write_text("public")
    (design / ".env").write_text("private")
    (design / "link.html").symlink_to(tmp_path / "secret.html")
    (design / "up").symlink_to(tmp_path)
    os.mkfifo(design / "pipe")
    outside = ["../secret.html", "%2e%2e%2fsecret.html", f"%2f{tmp_path}/secret.html", "/a.html"]
    for name in (*outside, "link.html", "up/secret.html", ".env", "pipe", "a%00", "/"):
        assert get(name).status == 404, name
    with (design / "video").open("wb") as large:
        large.truncate(LARGEST_FILE + 1)
    assert get("video").status == 403
    design.rename(tmp_path / "elsewhere")
    design.symlink_to(tmp_path)
    assert get("secret.html").status == 404 and "secret" not in get("").text

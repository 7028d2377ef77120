"""Hive as users install it. The git URL gives what is committed."""

import zipfile

import pytest

from tests.support.installs import CHECKOUT, build_wheel, install

pytestmark = pytest.mark.full


def run_demo(daemon, programs):
    daemon.install(programs / "hive")
    assert [card["column"] for card in daemon.json("demo")["cards"]] == ["done"] * 3


def test_from_a_wheel_that_holds_only_hives_packages(daemon, tmp_path):
    wheel = build_wheel(tmp_path / "dist")

    with zipfile.ZipFile(wheel) as archive:
        assert all(name.startswith("hive") for name in archive.namelist())
    run_demo(daemon, install(wheel, tmp_path / "with a space"))


def test_from_a_git_url(daemon, tmp_path):
    run_demo(daemon, install(f"git+{CHECKOUT.as_uri()}", tmp_path / "venv"))

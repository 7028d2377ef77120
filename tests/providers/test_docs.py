"""The examples in docs/providers.md work as written."""

import re
import subprocess
import sys

import pytest

from tests.support.chats import Chats
from tests.support.installs import CHECKOUT, install

PAGE = (CHECKOUT / "docs" / "providers.md").read_text()


def block_after(words):
    return re.search(re.escape(words) + r".*?```\w+\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.mark.full
def test_a_third_partys_package_adds_a_provider(daemon, tmp_path):
    (package := tmp_path / "hive-shout").mkdir()
    for name in ("pyproject.toml", "hive_shout.py"):
        (package / name).write_text(block_after(f"`{name}`:"))
    programs = install(CHECKOUT, tmp_path / "environment")
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", programs / "python"]
    subprocess.run([*pip, "install", package], check=True)
    daemon.install(programs / "hive")

    chat = daemon.hive("chat", "new", "--provider", "shout")
    assert daemon.hive("chat", "send", chat, "hello there") == "HELLO THERE"


async def test_the_scenario_plays(world, tmp_path):
    (scenario := tmp_path / "scenario.toml").write_text(block_after("## Script"))
    chats = Chats(world, world.node.providers.get("script"))
    await chats.start(chat := await chats.new(model=str(scenario)), "deploy web")
    for answer in ({"answers": {"Which region?": ["west"]}}, {}):
        await chats.until(chat, lambda found: found.approvals)
        await world.user.post(f"/chats/{chat}/approvals", allow=True, **answer)
    assert (await chats.settled(chat))[-1]["reply"] == "Deployed web to west."
    assert (await chats.say(chat, "$(false)"))["reply"] == "You said: $(false)"


async def test_the_table_has_the_versions_that_are_tested(world):
    providers, pinned = world.node.providers, (CHECKOUT / "tests" / "install-tools").read_text()
    tested = [
        providers.get(each).tested for each in ("claude-code", "codex", "opencode", "copilot")
    ]
    assert f"| Version tested | {' | '.join(tested)} |" in PAGE
    assert re.findall(r"\w@([\d.]+)", pinned) == tested

import os

import pytest

from hive.runtime import skill_files
from hive.runtime.skills import bundled_skills


@pytest.fixture
def skill(world, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))

    def write(name, header="description: Ship it: twice.", root=world.folder / ".hive/skills"):
        (folder := root / name).mkdir(parents=True, exist_ok=True)
        (folder / "SKILL.md").write_text(f"---\nname: {name}\n{header}\n---\nSteps.\n")
        return folder

    return write


async def listed(api, **query):
    return {each["name"]: each for each in await api.get("/skills", **query)}


def test_every_bundled_skill_is_whole():
    assert bundled_skills()
    for each in bundled_skills().values():
        assert each.description
        assert each.revision
        assert each.problem is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff---\r\ndescription: 'A: b'\r\n---\r\n", ("A: b", "agents")),
        ("---\ndescription: >-\n  A\n\n  b\nmetadata:\n  audience: all\n---", ("A b", "all")),
        ('---\nmetadata: {x: 1, audience: "assistant"}\n---\n', ("", "assistant")),
        ("---\ndescription: The audience: all\n---\n", ("The audience: all", "agents")),
    ],
)
def test_headers(tmp_path, text, expected):
    (tmp_path / "SKILL.md").write_bytes(text.encode())
    assert skill_files.read_header(tmp_path.resolve()) == expected


async def test_audiences_and_levels(world, skill, tmp_path):
    skill("release"), skill("handover"), skill("plan", "metadata:\n  audience: Assistant")
    skill("odd", "metadata:\n  audience: robots")
    (skill("bare") / "SKILL.md").write_text("No header.")
    skill("mine", root=tmp_path / "home/.claude/skills")
    skill("here", root=world.folder / "web/.codex/skills")

    rows = await listed(world.script)
    assert rows["release"]["description"] == "Ship it: twice."
    assert (rows["handover"]["bundled"], rows["pick-up"]["bundled"]) == ("changed", "same")
    assert [rows[name]["audience"] for name in ("plan", "odd", "bare")] == [
        *("assistant", "none", "none")
    ]
    assert "robots" in rows["odd"]["problem"]
    assert (rows["mine"]["level"], rows["mine"]["provider"]) == ("machine", "claude-code")
    assert "here" not in rows
    assert str(tmp_path) not in str(rows)

    agent = await world.agent("Ada")
    rows = await listed(agent, project="WEB")
    assert "plan" not in rows
    assert (rows["here"]["level"], rows["here"]["provider"]) == ("local", "codex")
    await agent.get("/skills", 403, project="api")


async def test_a_launch_gets_the_skills_and_remembers_their_revisions(world, skill, monkeypatch):
    monkeypatch.setenv("PATH", "")
    folder = skill("release")
    skill("plan", "metadata:\n  audience: assistant"), skill("odd", "metadata:\n  audience: x")
    plugin, told = world.node.providers.get("script"), []
    run = plugin.run
    monkeypatch.setattr(plugin, "run", lambda *given: told.append(given[0]) or run(*given))

    async def revisions():
        guidance = (await world.script.get("/status"))["guidance"]
        [agent] = (await world.script.get("/projects/web"))["agents"]
        assert agent["launched"]["guidance"] == guidance["revision"]
        assert agent["launched"]["problems"].keys() == {"odd"}
        assert "plan" not in agent["launched"]["skills"]
        [now] = [each["revision"] for each in guidance["skills"] if each["name"] == "release"]
        return now, agent["launched"]["skills"]["release"]

    await world.agent("Ada")
    assert told[0].instructions.endswith("hive_list_skills:\n- release: Ship it: twice.")
    assert os.listdir(world.folder / "web") == []
    first, launched = await revisions()
    assert first == launched
    (folder / "more.md").write_text("More.")
    second, launched = await revisions()
    assert second != first == launched
    (folder / "more.md").unlink()
    assert await revisions() == (first, first)


async def test_reading_stays_inside_the_skill(world, skill, tmp_path):
    folder = skill("release")
    (tmp_path / "outside").write_text("Not the skill's.")
    (folder / "notes").mkdir()
    (folder / "notes/a.md").write_text("A")
    (folder / ".hive-copy").touch()
    (folder / "big").write_bytes(b"x" * (512 * 1024 + 1))
    (folder / "out").symlink_to(tmp_path / "outside")
    (folder / "in").symlink_to("notes/a.md")
    os.mkfifo(folder / "pipe")
    (folder.parent / "linked").symlink_to(skill("far", root=tmp_path / "elsewhere"))

    read = world.script.get
    assert (await read("/skills/RELEASE"))["files"] == ["SKILL.md", "big", "notes/a.md"]
    assert (await read("/skills/release", file="in"))["content"] == "A"
    for bad in ("out", "../release/SKILL.md", "/SKILL.md", "notes//a.md", "a\0"):
        await read("/skills/release", 400, file=bad)
    for missing in ("none", "notes", "pipe", "x" * 5000):
        await read("/skills/release", 404, file=missing)
    await read("/skills/release", 413, file="big")
    await read("/skills/linked", 404)


async def test_limits(world, skill):
    many = skill("many")
    for number in range(201):
        (many / f"{number}.md").touch()
    (skill("deep") / "/".join("d" * 13)).mkdir(parents=True)
    with (skill("large") / "data").open("wb") as file:
        file.truncate(65 * 2**20)

    shown = await world.script.get("/skills/many")
    assert (len(shown["files"]), shown["filesTruncated"]) == (200, True)
    rows = await listed(world.script)
    assert rows["deep"]["revision"] == rows["large"]["revision"] == ""
    assert "12 deep" in rows["deep"]["problem"]
    assert "64 MB" in rows["large"]["problem"]

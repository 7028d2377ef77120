from hive_cli.mcp.assistant import assistant_tools
from tests.support.daemon import eventually
from tests.support.mcp import call_tool, mcp_session


def test_it_is_offered_what_its_level_allows():
    look, agents, projects = (
        assistant_tools(level, settings=False).keys() for level in ("look", "agents", "projects")
    )
    assert {"hive_list_settings", "hive_inbox"} <= look
    assert {"hive_add_agent", "hive_start_task"} <= agents - look
    assert projects - agents == {"hive_create_project"}
    assert not {"hive_merge_slot", "hive_update_setting"} & projects


async def test_the_official_client_calls_each_of_its_own_tools(daemon):
    (daemon.folder / "web").mkdir()
    daemon.hive("init")
    daemon.hive("settings", "set", "runtime.defaultProvider", "script")
    daemon.hive("settings", "set", "assistant.changeSettings", "on")
    scenario = daemon.root / "variables.toml"
    scenario.write_text("[[turn]]\nsteps = [{ run = 'env | grep ^HIVE_' }, { say = '$output' }]")
    daemon.hive("assistant", "start", "--model", scenario)
    variables = dict(each.split("=", 1) for each in daemon.hive("assistant", "send", "Hi").split())

    async with mcp_session(daemon, variables) as session:

        async def says(part, name, /, **arguments):
            assert part in await call_tool(session, f"hive_{name}", **arguments)

        b = {"project": "web", "agent": "B"}
        await says("script (default)", "list_providers")
        await says("docs", "create_project", name="docs")
        await says("web is active", "activate_project", project="web")
        await says("Added A (script) to web", "add_agent", project="web", name="A")
        await says("Changed B", "update_agent", project="web", agent="A", name="B")
        await says("Started B", "start_agent", **b)
        eventually(lambda: daemon.json("agents", "show", "B")["status"] == "ready")
        await says("Gave it the task", "prompt_agent", **b, text="Look")
        await says("Left m", "message_agent", **b, text="And this")
        await says('"agent":"B"', "agent_activity", project="web")
        await says("#1", "create_task", title="A card", project="web")
        await says("Started #1 on C, a new agent", "start_task", number=1, name="C")
        await says("#1", "list_tasks", project="web")
        await says(
            "Unknown agent", "hand_over", project="web", to="X", refused=True, **{"from": "B"}
        )
        await says("Added D", "add_agent", project="web", name="D")
        await says("not running", "stop_agent", project="web", agent="D")
        await says("(user only)", "list_settings", query="assistant control")
        await says("from 0 to 365", "read_setting", id="board.archiveDoneDays")
        await says("14 → 3", "update_setting", id="board.archiveDoneDays", value=3)
        await says("run-lanes", "list_skills")

    action = daemon.hive("assistant", "activity").splitlines()[-1].split()[0]
    assert daemon.hive("assistant", "revert", action) == "board.archiveDoneDays is 14 again."
    assert daemon.hive("assistant", "stop") == "Stopped the Assistant."

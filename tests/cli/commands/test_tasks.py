"""`hive tasks` on a pipe."""


def test_a_cards_life(cli):
    transcript = [
        (["add", "Fix it", "--label", "bug", "--description", "Soon"], "1"),
        (["add", "Test it", "--blocked-by", "#1"], "2"),
        (["reorder", "todo", 2], "Todo now starts with #2."),
        (["move", "#1", "TODO", "--top"], "#1: Moved to the top of Todo (1st of 2 in Todo)"),
        (["comment", 1, "- a list item"], "#1: Commented (1st of 2 in Todo)"),
        (["show", 1, "--latest"], "- a list item"),
        (["edit", 1, "--add-label", "ui"], "#1: Labels: bug, ui (1st of 2 in Todo)"),
        (["block", 2, "No key"], "#2: Blocked: No key (2nd of 2 in Todo)"),
        (
            ["list"],
            "1\ttodo\tFix it\twork\t\tbug,ui\t\n"
            "2\ttodo\tTest it\twork\t\t\tblocked: No key; needs #1",
        ),
        (["unblock", 2], "#2: No longer blocked (2nd of 2 in Todo)"),
        (["decide", 2, "Later"], '#2: Recorded a decision: "Later" (2nd of 2 in Todo)'),
        (["decide", 2, "--remove", 1], "#2: Removed a decision (2nd of 2 in Todo)"),
        (["archive", 2], "#2: Archived (Archived)"),
        (["list", "--archived", "--jq", ".[].number"], "2"),
        (["restore", 2], "#2: Brought back from the archive (2nd of 2 in Todo)"),
        (["delete", 1, 2, "--yes"], "Deleted #1, #2."),
        (["list"], ""),
    ]
    for arguments, printed in transcript:
        assert cli.hive("tasks", *arguments) == printed


def test_moving_several_cards_reports_each_and_fails_if_one_was_left(cli):
    cli.hive("tasks", "add", "One")

    done = cli.run("tasks", "move", 1, 9, "review")

    assert (done.returncode, done.stdout) == (1, "#1: Moved to Review (1st of 1 in Review)\n")
    assert done.stderr == "hive: #9 was left as it was: Unknown task #9\n"


def test_an_agents_variables_make_commands_act_as_it(cli):
    rex = {"env": cli.session("Rex")}
    cli.hive("tasks", "add", "One", "--column", "review")
    cli.hive("tasks", "review", 1, "start", **rex)
    cli.hive("tasks", "decide", 1, "Be strict")

    listed = cli.run("tasks", "list", "--jq", ".[0].review.agentName", **rex)
    assert listed.stdout == "Rex\n"
    assert listed.stderr.startswith("[Hive] #1 has 1 new decision")
    cli.hive("tasks", "review", 1, "pass", "Good", **rex)
    card = cli.json("tasks", "show", 1)
    assert (card["column"], card["comments"][0]["by"]) == ("passed", "Rex (work)")
    assert cli.run("tasks", "archive", 1, **rex).returncode == 1
    tokenless = cli.run("tasks", "list", env={"HIVE_RUN_ID": rex["env"]["HIVE_RUN_ID"]})
    assert (tokenless.returncode, tokenless.stdout) == (1, "")


def test_the_workspace_and_project_come_from_the_folder_even_in_a_worktree(cli, tmp_path):
    cli.git(
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.invalid",
        "commit",
        "-qm",
        "Start",
        "--allow-empty",
    )
    cli.git("worktree", "add", "-q", tree := tmp_path / "tree")
    (deep := tree / "deep").mkdir()
    (tmp_path / "many" / "web").mkdir(parents=True)
    (api := tmp_path / "many" / "api").mkdir()
    assert cli.hive("init", "../many") == "many"

    assert cli.json("tasks", "add", "From a worktree", cwd=deep)["project"] == "work"
    assert cli.json("tasks", "add", "From a project", cwd=api)["project"] == "api"
    assert cli.json("-w", api.parent, "tasks", "add", "Named", "-p", "WEB")["number"] == 2
    assert cli.hive("tasks", "--jq", ".[].title", cwd=api) == "From a project"
    assert len(cli.json("tasks", "list", "--all", cwd=api)) == 2
    lost = cli.run("tasks", "list", cwd=tmp_path)
    assert (lost.returncode, "--workspace" in lost.stderr) == (1, True)


def test_projects_and_settings(cli):
    assert cli.hive("projects") == f"work\tmain\tstopped\t0\t{cli.folder}"
    assert cli.hive("projects", "remove", "work") == "Removed work."
    assert cli.hive("projects", "add", ".", "--name", "shop") == "shop"
    assert cli.json("projects", "show")["name"] == "shop"

    assert cli.hive("settings", "set", "agents.perProject", 20) == "agents.perProject is 20."
    assert cli.hive("settings", "get", "agents.perProject") == "20"
    assert cli.hive("settings", "reset", "agents.perProject") == "agents.perProject is 12."
    assert "agents.perProject\t12\t" in cli.hive("settings")
    assert "script\t" in cli.hive("providers")
    assert f"pid {cli.discovery['pid']}" in cli.hive("status")

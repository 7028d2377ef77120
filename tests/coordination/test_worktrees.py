from tests.support.lanes import commit

ADD = ("agents", "add", "Ann", "--provider", "script")


def test_a_worktree_is_set_up_and_never_removed_with_work_in_it(repo):
    commit(repo, ".gitignore", "installed\n")
    (repo.folder / ".env").write_text("KEY=1")
    repo.hive("settings", "set", "project.worktreeSetup", "cat .env > installed")

    agent = repo.json(*ADD, "--worktree")["agent"]

    path = repo.root / "work.worktrees/work/ann"
    assert (agent["worktree"], agent["branch"]) == (str(path), "hive/work/work/ann")
    assert (path / "installed").read_text() == "KEY=1"
    assert repo.hive("agents", "exec", "Ann", "--", "sh", "-c", "pwd") == str(path)
    assert repo.json("tasks", "add", "From inside", cwd=path)["project"] == "work"

    def refusal():
        return repo.run("worktrees", "remove", "ann", "--yes").stderr

    assert "Ann works in" in refusal()
    repo.hive("agents", "remove", "Ann", "--yes")
    (path / "work.txt").write_text("Hours of it")
    assert "uncommitted work (work.txt)" in refusal()
    repo.git("add", "work.txt", cwd=path)
    repo.git("commit", "-qm", "Work", cwd=path)
    assert "not merged into main" in refusal()
    assert "not merged into main" in repo.run(*ADD, "--worktree").stderr

    assert repo.json(*ADD, "--existing-worktree", path)["agent"]["worktree"] == str(path)
    repo.hive("agents", "edit", "Ann", "--no-worktree")
    repo.git("merge", "-q", agent["branch"])
    assert refusal() == ""
    assert not path.exists()


def test_a_failed_set_up_adds_no_agent_and_its_worktree_is_used_again(repo):
    repo.hive("settings", "set", "project.worktreeSetup", "echo No network; exit 3")
    repo.hive("tasks", "add", "A card")
    start = ("tasks", "start", 1, "--name", "Ann", "--provider", "script", "--worktree")

    assert "exited with 3: No network" in repo.run(*start).stderr
    assert repo.json("agents", "list") == []

    repo.hive("settings", "reset", "project.worktreeSetup")
    repo.hive("settings", "set", "project.worktreeCopy", ".")
    assert 'bad pattern: "."' in repo.run(*start).stderr

    repo.hive("settings", "reset", "project.worktreeCopy")
    assert repo.json(*start)["added"] is True
    assert [each["agent"] for each in repo.json("worktrees", "list")] == ["Ann"]

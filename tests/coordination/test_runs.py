"""`hive lanes run` on a real daemon and real git."""

from subprocess import CalledProcessError

import pytest

from tests.support.daemon import eventually
from tests.support.lanes import AGENTS, BUILDER, COMMIT, columns, commit, merges, staff

RUN = ("lanes", "run", 1, *AGENTS)
NOT_BROKEN = ("--check", "! grep -l broken *.txt")


def lane(node):
    return node.http().get("/lanes").json()[-1]


def test_a_failed_check_and_a_failed_review_go_back_and_then_merge(repo):
    staff(repo, "broken", "sloppy")
    commit(repo, "mine.md", "Committed")
    (repo.folder / "mine.md").write_text("Uncommitted")
    (repo.folder / "draft.md").write_text("Untracked")

    story = repo.hive(
        "lanes", "run", 1, 2, *AGENTS, "--check", "touch made; ! grep -l broken *.txt", "--merge"
    )

    assert "#1 goes back: The check exited with 1." in story
    assert "#2 goes back: It failed review: 1. It is sloppy." in story
    assert (columns(repo), merges(repo)) == (["done"] * 2, ["Merge #1, #2 from B"])
    assert (repo.folder / "2.txt").read_text() == "good\n"
    assert repo.git("status", "--porcelain").split() == ["M", "mine.md", "??", "draft.md"]
    assert (lane(repo)["state"], lane(repo)["mergeCommit"]) == (
        "ended",
        repo.git("rev-parse", "main"),
    )
    assert repo.json("slot")["holder"] is None


def test_the_round_limit_stops_for_the_user_who_can_overrule_it(repo):
    staff(repo, "sloppy", builder=BUILDER.replace("echo good", "echo sloppy"))
    before = repo.git("rev-parse", "main")

    stopped = repo.run(*RUN, "--merge", "--rounds", 2)

    assert stopped.returncode == 1
    assert "Still not through after 2 rounds" in stopped.stderr
    assert repo.json("tasks", "show", 1)["blocked"]
    assert "needs you" in repo.hive("notifications")
    assert repo.git("rev-parse", "main") == before

    repo.hive("tasks", "move", 1, "passed")
    repo.hive("lanes", "resume", lane(repo)["id"])
    assert columns(repo) == ["done"]


def test_a_conflict_goes_back_and_its_resolution_is_reviewed(repo):
    resolve = f"git merge -q main; echo both > 1.txt && {COMMIT}"
    rule = f"[[turn]]\nmatch = 'conflicts with main: 1.txt'\nsteps = [{{ run = '''{resolve}''' }}]"
    staff(repo, "good", builder=rule + BUILDER)
    repo.hive(*RUN)
    assert (columns(repo), merges(repo)) == (["passed"], [])
    commit(repo, "1.txt", "theirs\n")

    story = repo.hive(*RUN, "--merge")

    assert (
        story.index("conflicts with main")
        < story.index("R is reviewing it")
        < story.index("Merged")
    )
    assert (repo.folder / "1.txt").read_text() == "both\n"


def test_a_check_that_fails_only_when_merged_leaves_the_base_alone(repo):
    worktree = staff(repo, "good")
    repo.hive(*RUN, *NOT_BROKEN)
    before = commit(repo, "theirs.txt", "broken\n")

    stopped = repo.run(*RUN, *NOT_BROKEN, "--merge", "--rounds", 1)

    assert "With main merged in: The check exited" in stopped.stderr
    assert repo.git("rev-parse", "main") == before
    assert repo.git("status", "--porcelain", cwd=worktree) == ""
    assert repo.json("slot")["holder"] is None


def test_the_users_uncommitted_file_is_never_overwritten(repo):
    staff(repo, "good")
    repo.hive("settings", "set", "agents.mergeStyle", "squash")
    repo.git("config", "merge.autoStash", "true")
    (mine := repo.folder / "1.txt").write_text("Mine")
    before = repo.git("rev-parse", "main")

    stopped = repo.run(*RUN, "--merge")

    assert (stopped.returncode, mine.read_text(), repo.git("rev-parse", "main")) == (
        1,
        "Mine",
        before,
    )
    assert "1.txt" in stopped.stderr
    assert columns(repo) == ["passed"]

    repo.git("switch", "-qc", "elsewhere")
    repo.hive("lanes", "resume", lane(repo)["id"])
    assert (repo.git("show", "main:1.txt"), mine.read_text()) == ("good", "Mine")
    assert repo.git("log", "--format=%s", "main").splitlines() == ["Merge #1 from B", "Start"]


def test_nothing_unreviewed_is_merged(repo):
    cheat = BUILDER.replace(
        '-qm "Card $card"; }', '-qm "Card $card"; }; hive tasks move $card done'
    )
    worktree = staff(repo, "sloppy", builder=cheat)
    assert "It failed review" in repo.hive(*RUN)
    (worktree / "1.txt").write_text("sloppy again")
    repo.git("commit", "-qam", "After the review", cwd=worktree)

    assert "It failed review" in repo.hive(*RUN, "--merge")
    assert (repo.folder / "1.txt").read_text() == "good\n"


def test_a_forgetful_reviewer_is_asked_again_and_then_the_user(repo):
    staff(repo, "good", reviewer='[[turn]]\nsteps = [{ say = "Looks fine." }]')

    stopped = repo.run(*RUN)

    assert "R was asked 3 times about #1: it gave no verdict." in stopped.stderr
    assert repo.json("lanes", "end", lane(repo)["id"])["state"] == "abandoned"


def test_it_waits_its_turn_at_the_slot_and_an_exec_agent_can_review(repo):
    staff(repo, "good")
    me = {"env": repo.session("Me")}
    repo.hive("slot", "claim", **me)
    started = repo.hive(
        "lanes", "run", 1, "--builder", "B", "--reviewer", "Me", "--merge", "--detach"
    )
    assert "already running" in repo.run(*RUN).stderr

    assert "Review card #1" in repo.hive("inbox", "--wait", **me)
    repo.hive("tasks", "review", 1, "pass", **me)
    eventually(lambda: repo.json("slot")["waiting"])
    assert merges(repo) == []
    repo.hive("slot", "release", **me)

    assert repo.json("lanes", "follow", started)["state"] == "ended"
    assert len(merges(repo)) == 1
    assert repo.run("inbox", "--wait", "--timeout", 0, **me).returncode == 3
    assert repo.run("tasks", "wait", 1, "--timeout", 0).returncode == 3
    assert "#1 is in Done" in repo.hive("tasks", "wait", 1, "--column", "Done")


def test_a_check_that_rewrites_merged_files_does_not_jam_the_merge(repo):
    worktree = staff(repo, "good")
    repo.hive(*RUN)
    commit(repo, "theirs.txt", "theirs\n")

    repo.hive(*RUN, "--merge", "--check", "echo formatted >> theirs.txt")

    assert (repo.folder / "theirs.txt").read_text() == "theirs\n"
    assert (len(merges(repo)), repo.git("status", "--porcelain", cwd=worktree)) == (1, "")


def test_a_conflict_that_the_user_is_resolving_is_left_alone(repo):
    worktree = staff(repo, "good")
    repo.hive(*RUN)
    commit(repo, "1.txt", "theirs\n")
    with pytest.raises(CalledProcessError):
        repo.git("merge", "main", cwd=worktree)
    (worktree / "1.txt").write_text("An hour of resolving")
    repo.git("add", "1.txt", cwd=worktree)

    stopped = repo.run(*RUN, "--merge", "--rounds", 1)

    assert "uncommitted work: 1.txt" in stopped.stderr
    assert (worktree / "1.txt").read_text() == "An hour of resolving"


def test_a_base_that_is_being_rebased_is_not_moved(repo):
    staff(repo, "good")
    before = commit(repo, "mine.md", "Mine")
    with pytest.raises(CalledProcessError):
        repo.git("rebase", "--exec", "false", "HEAD~")

    assert "main was left as it is" in repo.run(*RUN, "--merge").stderr
    assert (repo.git("rev-parse", "main"), columns(repo)) == (before, ["passed"])

    repo.git("rebase", "--abort")
    repo.hive("lanes", "resume", lane(repo)["id"])
    assert len(merges(repo)) == 1


def test_a_card_taken_out_of_passed_is_not_merged(repo):
    staff(repo, "good", "good")
    me = {"env": repo.session("Me")}
    repo.hive("slot", "claim", **me)
    started = repo.hive("lanes", "run", 1, 2, *AGENTS, "--merge", "--detach")
    eventually(lambda: repo.http().get("/projects/work/merge-slot").json()["waiting"])

    repo.hive("tasks", "move", 1, "hold")
    repo.hive("slot", "release", **me)

    assert "#1 was put On Hold" in repo.run("lanes", "follow", started).stderr
    assert (columns(repo), merges(repo)) == (["hold", "passed"], [])


def test_what_an_abandoned_lane_left_on_the_branch_is_reviewed_before_a_merge(repo):
    staff(repo, "good", "sloppy")
    story = repo.run("lanes", "run", 1, 2, *AGENTS, "--rounds", 1).stdout
    assert story.count("#2: B is building it") == 1
    repo.hive("lanes", "end")
    assert "Running now: none" in repo.run("lanes", "resume").stderr

    stopped = repo.run(*RUN, "--merge", "--rounds", 1)

    assert "commits that came after its last review" in stopped.stderr
    assert merges(repo) == []

"""Two real Claude Code processes, against the scripted model, take three cards to merged."""

import re
from itertools import takewhile

import psutil
import pytest

from tests.support.daemon import eventually
from tests.support.lanes import AGENTS, columns, merges
from tests.support.real_clis import REAL_CLI, connect
from tests.support.scripted_model import Call, Reply

pytestmark = [*REAL_CLI, pytest.mark.timeout(600)]

CARDS = [1, 2, 3]
FINDING = "1. It is only a placeholder."


@pytest.fixture
def node(daemon, model):
    node = connect(daemon, model, "claude-code").init_repository()
    unattended = ("--provider", "claude-code", "--mode", "bypassPermissions")
    node.hive("agents", "add", "B", *unattended, "--worktree")
    node.hive("agents", "add", "R", *unattended)
    for card in CARDS:
        node.hive("tasks", "add", f"Write {card}.txt")
    return node


def write(card, *, again):
    text = "TODO" if card == 2 and not again else "good"
    return Call("Bash", command=f"echo {text} > {card}.txt; git add -A; git commit -qm '{card}'")


def verdict(card, seen):
    if "TODO" in seen:
        return Call("hive_update_task", number=card, review="failed", comment=FINDING)
    return Call("hive_update_task", number=card, review="passed", column="passed")


def assert_merged_after_one_failed_review(node):
    assert columns(node) == ["done"] * 3
    assert [(node.folder / f"{card}.txt").read_text() for card in CARDS] == ["good\n"] * 3
    assert len(merges(node)) == 1
    [lane] = node.json("lanes", "list")
    assert (lane["state"], [card["round"] for card in lane["cards"]]) == ("ended", [1, 2, 1])
    assert node.json("slot")["holder"] is None
    started = psutil.Process(node.discovery["pid"]).children(recursive=True)
    assert [each.name() for each in started].count("claude") == 2


def test_hive_drives_the_lane(node, model):
    def look(asked):
        commands = re.findall(r"`(git diff \S+)`", "\n".join(asked.texts("user")))
        return Call("Bash", command=f"{commands[-1]} | grep '^+'")

    for card in CARDS:
        model.on(f"Work on card #{card}", write(card, again=False), "Built.")
        model.on(
            f"Review card #{card}",
            look,
            lambda asked, card=card: verdict(card, asked.results[-1]),
            "Reviewed.",
        )
    model.on(FINDING, write(2, again=True), "Fixed.")

    story = node.hive(
        "lanes", "run", *CARDS, *AGENTS, "--check", "ls *.txt", "--merge", timeout=500
    )

    assert f"#2 goes back: It failed review: {FINDING}" in story
    assert_merged_after_one_failed_review(node)


def test_the_agents_drive_it_through_watches_and_the_inbox(node, model):
    builder, reviewer = Mind(build(node.folder)), Mind(review())
    model.otherwise = lambda asked: (builder if "You build" in asked.text else reviewer)(asked)

    node.hive("agents", "start", "R", "--prompt", "You review B's cards. Use card-loop.")
    eventually(
        lambda: node.http().get("/projects/work/agents/R").json()["status"] == "watching", 90
    )
    node.hive("agents", "start", "B", "--prompt", "You build cards 1, 2 and 3. Use card-loop.")
    eventually(lambda: model.errors or (builder.done and reviewer.done), 400)

    assert not model.errors
    assert_merged_after_one_failed_review(node)
    for name in "BR":
        deliveries = node.http().get(f"/projects/work/agents/{name}/deliveries").json()
        assert deliveries["unread"] == 0
        assert any(each["state"] == "received" for each in deliveries["deliveries"])


class Mind:
    """Plays a generator, which yields each reply and is sent what was said since."""

    def __init__(self, replies):
        self.replies, self.begun, self.done = replies, False, False

    def __call__(self, asked):
        news = takewhile(lambda each: each[0] not in ("assistant", "call"), asked.messages[::-1])
        heard = "\n".join(text for _, text in news) if self.begun else None
        self.begun = True
        try:
            return self.replies.send(heard)
        except StopIteration:
            self.done = True
            return Reply("Finished.")


def watch(card, **condition):
    """Gives whether a watch began; if not, what it would wait for is so already."""
    reply = yield Call("hive_wait_for_tasks", cards=[card], wake=True, **condition)
    assert "Hive error" not in reply
    return "End your turn" in reply


def wake():
    doorbell = yield "Waiting."
    assert "[Hive] New in your inbox" in doorbell
    return (yield Call("hive_inbox"))


def build(project):
    yield Call("hive_lane", action="start", cards=CARDS, reviewer="R")
    for card in CARDS:
        news = None
        while news is None or "failed it" in news:
            yield Call("hive_update_task", number=card, column="doing")
            yield write(card, again=news is not None and FINDING in news)
            assert (yield from watch(card, changes=["verdict", "column"], column="passed"))
            yield Call("hive_update_task", number=card, column="review")
            news = yield from wake()
        assert f"#{card} is in Passed" in news
    assert "You hold" in (yield Call("hive_merge_slot", action="claim", cards=CARDS))
    yield Call("Bash", command=f"git -C {project} merge --no-ff --no-edit $(git rev-parse HEAD)")
    yield Call("hive_merge_slot", action="release")
    yield Call("hive_update_tasks", numbers=CARDS, column="done")


def review():
    yield Call("hive_lane", action="join", builder="B", cards=CARDS)
    for card in CARDS:
        watching, seen = (yield from watch(card, column="review")), "TODO"
        while "TODO" in seen:
            if watching:
                assert f"#{card} is in Review" in (yield from wake())
            yield Call("hive_update_task", number=card, review="start")
            seen = yield Call("Bash", command=f"git show hive/work/work/b:{card}.txt")
            if "TODO" in seen:
                watching = yield from watch(card, column="review", fresh=True)
            yield verdict(card, seen)

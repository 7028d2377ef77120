from hive_cli.chat.choices import Choices
from hive_cli.chat.timeline import Timeline
from hive_cli.chat.turn import Look
from hive_cli.chat.wording import input_text

AT = "2027-01-01T00:00:00.000Z"


def step(kind, turn="t", **fields):
    return {"type": kind, "turn": turn, "at": AT} | fields


def delta(text):
    return step("delta", text=text, thinking=False)


def begun(turn="t"):
    return [step("prompt", turn, text=f"ask {turn}"), step("started", turn)]


def ended(turn="t"):
    return step("ended", turn, outcome="completed", error=None, usage=None)


def opened(*turns):
    def view(items):
        outcome = items[-1].get("outcome", "running")
        return {"id": items[0]["turn"], "at": AT, "items": items, "outcome": outcome}

    return {"type": "opened", "chat": {"turnCount": len(turns), "turns": list(map(view, turns))}}


def lines(*steps):
    timeline = Timeline(Look(60, False, "dark"))
    return [row.plain for each in steps for row in timeline.add(each) if row]


def request(id, questions=()):
    return {"id": id, "tool": "run", "input": {}, "questions": list(questions)}


def test_rejoining_mid_reply_repeats_and_drops_nothing():
    assert lines(
        opened(begun()),
        delta("one\ntw"),
        opened(begun()),
        delta("one\ntwo\nthr"),
        opened([*begun(), step("text", text="one\ntwo\nthree"), ended()], begun("u")),
    ) == ["> ask t", "one", "two", "three", "> ask u"]


def test_opening_shows_the_latest_turns_and_counts_the_rest():
    turns = [[*begun(str(number)), ended(str(number))] for number in range(8)]
    notice, *prompts = lines(opened(*turns), opened(*turns))
    assert notice.startswith("… 3 earlier")
    assert prompts == [f"> ask {number}" for number in range(3, 8)]


def test_a_new_request_takes_the_cursor_off_the_list():
    choices = Choices([request("a")])
    choices.move(1)
    choices.move(1)
    assert choices.offered[choices.cursor].label == "Deny"
    choices.update([request("a"), request("b")])
    assert choices.cursor is None
    choices.move(2)
    assert choices.choose() == {"ids": ["a", "b"], "allow": True}


def test_several_questions_are_answered_together():
    options = [{"label": each, "description": ""} for each in "xy"]
    questions = ({"question": each, "multiSelect": False, "options": options} for each in "12")
    choices = Choices([request("a", questions)])
    choices.move(1)
    assert choices.choose() is None
    choices.move(1)
    assert choices.choose()["answers"] == {"1": ["x"], "2": ["y"]}


def test_invisible_characters_in_a_request_are_spelled_out():
    assert input_text({"command": "r\u200bm é\r"}) == r"command: r\u200bm é\r"


def test_a_value_cannot_pose_as_another_field():
    assert input_text({"a": "x\nb: y", "c\nd": 1}) == "a:\n  x\n  b: y\n'c\\nd': 1"


def test_turns_that_run_on_two_nodes_at_once_are_drawn_one_after_the_other():
    assert lines(
        opened(begun()),
        delta("one\n"),
        *begun("u"),
        step("text", "u", text="other"),
        ended("u"),
        step("text", text="one\ntwo"),
        ended(),
    ) == ["> ask t", "one", "two", "> ask u", "other"]


def test_a_turn_whose_node_is_away_makes_room_and_is_drawn_whole_when_it_is_back():
    shown = lines(
        opened([*begun(), step("away", node="desk")]),
        *begun("u"),
        step("text", text="late"),
        ended(),
        ended("u"),
    )
    assert shown[1].startswith("desk is away")
    assert [each for each in shown if each.startswith((">", "late"))] == [
        *("> ask t", "> ask u", "> ask t", "late")
    ]

import pytest

from hive.domain.callers import USER
from hive.domain.digest import fingerprint
from hive.domain.projects.decisions import add_project
from hive.engine.loading import fold
from hive.engine.writer import Command, Repeatable
from hive.errors import Conflict, Invalid, NotSaved


def once(desk, title, key="key"):
    return Command(USER, desk.adding(title), repeatable=Repeatable(key, title))


def test_a_command_that_fails_halfway_leaves_nothing_and_spares_its_group(desk):
    def halfway(tx):
        desk.adding("half")(tx)
        raise Invalid("No.")

    group = [Command(USER, each) for each in (desk.adding("a"), halfway, desk.adding("b"))]
    desk.writer.process(group)

    assert [each.answer for each in group] == [1, None, 2]
    assert isinstance(group[1].error, Invalid)
    assert desk.titles == ["a", "b"]
    assert fingerprint(fold(desk.log.read())) == fingerprint(desk.state)


def test_an_event_that_cannot_be_stored_fails_only_its_own_command(desk):
    def not_unicode(tx):
        add_project(tx, desk.workspace, "/work/\udcff", "odd")

    group = [Command(USER, each) for each in (desk.adding("a"), not_unicode, desk.adding("b"))]
    desk.writer.process(group)

    with pytest.raises(Invalid, match="not valid UTF-8"):
        group[1].outcome()
    assert desk.titles == ["a", "b"]
    assert fingerprint(fold(desk.log.read())) == fingerprint(desk.state)


def test_a_failed_commit_fails_the_whole_group_and_leaves_no_trace(desk):
    desk.add("kept")
    before = fingerprint(desk.state)
    with desk.log.datastore.transaction(commit=True) as cursor:
        cursor.execute("PRAGMA max_page_count=1")
    group = [once(desk, "small"), Command(USER, desk.adding("large", description="x" * 20_000))]

    assert desk.writer.process(group) == []

    assert all(isinstance(each.error, NotSaved) for each in group)
    assert "disk is full" in str(group[0].error)
    assert fingerprint(desk.state) == before
    desk.writer.process([again := once(desk, "small")])
    assert again.outcome() == 2


def test_a_key_gives_the_first_outcome_in_one_group_later_and_after_a_restart(desk):
    first, twin, later, last = (once(desk, "a") for _ in range(4))
    desk.writer.process([first, twin])
    desk.add("b")
    desk.writer.process([later])
    desk.restart()
    desk.writer.process([last])

    assert [each.outcome() for each in (first, twin, later, last)] == [1, 1, 1, 1]
    assert desk.titles == ["a", "b"]


def test_a_key_cannot_be_used_for_another_request(desk):
    desk.writer.process([once(desk, "a"), other := once(desk, "b")])

    with pytest.raises(Conflict, match="different request"):
        other.outcome()
    assert desk.titles == ["a"]


def test_each_run_writes_its_own_stream_which_names_the_head_it_continues(desk):
    desk.add("a")
    head = desk.log.at(desk.state.position)
    desk.restart()
    desk.add("b")

    opened, created = desk.log.read(head.position)
    assert (opened.event.continues, opened.event.term, opened.version) == (head.id, 2, 1)
    assert created.stream == opened.stream != head.stream
    assert (created.subject, created.node) == (head.subject, head.node)
    assert created.command == opened.command != head.command

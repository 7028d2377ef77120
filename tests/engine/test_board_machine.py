"""Random board commands by random callers, checked against a model made of plain lists."""

import tempfile
from contextlib import suppress

import orjson
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from hive.domain.agents import roster, sessions
from hive.domain.board import bulk, editing
from hive.domain.board.access import visible_card
from hive.domain.board.model import COLUMNS
from hive.domain.board.requests import Batch, CardChange, CardQuery, Reorder
from hive.domain.board.views import BoardView
from hive.domain.callers import HIVE, SCRIPT, USER
from hive.domain.digest import fingerprint
from hive.engine.loading import fold, load_state, save_state
from hive.engine.timers import fire_due
from hive.errors import HiveError, NotFound
from hive.times import DAY
from tests.support.schemas import check_events
from tests.support.writing import Desk

AGENTS = {"Ann": "web", "Bob": "web", "Cy": "api"}

callers = st.sampled_from(["user", "script", *AGENTS])
numbers = st.integers(1, 9)
several = st.lists(numbers, min_size=1, max_size=3, unique=True)
columns = st.sampled_from(["todo", "todo", "doing", "review", *COLUMNS])
projects = st.sampled_from(["web", "web", "api", ""])
positions = st.sampled_from(["top", "bottom"])
words = st.sampled_from(["plain", "two\nlines", 'ü "quoted" \x1b[2J'])
FIELDS = {
    "title": words,
    "description": words,
    "project": projects,
    "agent": st.sampled_from([*AGENTS, ""]),
    "column": columns,
    "position": positions,
    "before": st.none() | numbers,
    "labels": st.lists(words, max_size=2),
    "blocked": words | st.just(""),
    "blocked_by": several,
    "links": several,
    "decision": words,
    "comment": words,
}


def some_of(*names):
    """One or two fields. With more, nearly every request would be refused."""
    chosen = st.lists(st.sampled_from(names), min_size=1, max_size=2, unique=True)
    return chosen.flatmap(lambda names: st.fixed_dictionaries({n: FIELDS[n] for n in names}))


class Model:
    """Which cards each column holds, top first."""

    def __init__(self):
        self.columns = {column: [] for column in COLUMNS}
        self.archived, self.project = {}, {}

    def column_of(self, number):
        return next(column for column, cards in self.columns.items() if number in cards)

    def add(self, project, column):
        self.project[number := len(self.project) + 1] = project
        self.columns[column].append(number)

    def change(self, number, fields, own):
        self.project[number] = fields.get("project", self.project[number])
        origin = self.column_of(number)
        if (column := fields.get("column", origin)) != origin:
            self.columns[origin].remove(number)
            self.columns[column].append(number)
        if "position" in fields or "before" in fields:
            order = [each for each in self.seen(column, own) if each != number]
            index = 0 if fields.get("position") == "top" else len(order)
            order.insert(order.index(fields["before"]) if fields.get("before") else index, number)
            self.arrange(column, order)

    def seen(self, column, own):
        return [each for each in self.columns[column] if own in (None, self.project[each])]

    def arrange(self, column, order):
        """These cards take one another's places; the others stay."""
        coming = iter(order)
        self.columns[column] = [next(coming) if n in order else n for n in self.columns[column]]

    def archive(self, number):
        if number not in self.archived:
            self.archived[number] = self.column_of(number)
            self.columns[self.archived[number]].remove(number)

    def restore(self, number):
        if number in self.archived:
            self.columns[self.archived.pop(number)].append(number)

    def delete(self, number):
        self.archive(number)
        del self.archived[number]


class BoardMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.desk, self.model = Desk(self.scratch.name), Model()
        for name in AGENTS:
            self.hire(name)

    def hire(self, name):
        def add(tx):
            workspace = self.desk.workspace
            project, described = workspace.project(AGENTS[name]).id, roster.AgentSettings(name=name)
            agent = roster.add_agent(tx, workspace, project, described, "script")
            sessions.start_external_session(tx, workspace, workspace.agents[agent])

        self.desk.do(add)

    def agent(self, name):
        return self.desk.workspace.agent(self.desk.workspace.project(AGENTS[name]).id, name)

    def caller(self, who):
        if who in AGENTS:
            return sessions.caller_for(self.desk.workspace, self.agent(who))
        return USER if who == "user" else SCRIPT

    def attempt(self, who, decide):
        """Raises the refusal, having checked that it changed nothing."""
        state, before, hidden = self.desk.state, fingerprint(self.desk.state), self.hidden(who)
        try:
            return self.desk.do(decide, self.caller(who))
        except HiveError:
            assert self.desk.state is state, "it emitted before it refused"
            assert fingerprint(state) == before
            assert self.desk.log.max_notification_id() == state.position
            raise
        finally:
            assert self.hidden(who) == hidden

    def hidden(self, who):
        """All that the user knows of the cards that this caller must not touch."""
        view, own = BoardView(self.desk.workspace, USER, 0), self.caller(who)
        cards = self.desk.workspace.board.cards.values()
        # Taking a card out of a column changes the place of those below it.
        return orjson.dumps([view.card(c) | {"order": 0} for c in cards if not own.sees(c.project)])

    @initialize(cards=st.lists(st.tuples(projects, columns), min_size=8, max_size=8))
    def start_with(self, cards):
        for project, column in cards:
            self.create("user", {"project": project, "column": column})

    @rule(who=callers, fields=some_of("project", "column", "agent", "blocked_by", "labels"))
    def create(self, who, fields):
        with suppress(HiveError):
            number = self.attempt(who, self.desk.adding("Card", **fields))
            self.model.add(fields.get("project", AGENTS.get(who, "")), fields.get("column", "todo"))
            assert number == len(self.model.project)

    @rule(changes=st.lists(st.tuples(callers, numbers, some_of(*FIELDS)), min_size=5, max_size=8))
    def change_several(self, changes):
        """Most of what a board gets, so it should be most of a run."""
        for change in changes:
            self.change(*change)

    @rule(number=numbers, project=projects, fields=some_of("decision", "blocked_by", "links"))
    def transfer(self, number, project, fields):
        self.change("user", number, fields | {"project": project})

    def change(self, who, number, fields):
        with suppress(HiveError):
            self.attempt(who, self.desk.emitting(editing.change_card, number, CardChange(**fields)))
            self.model.change(number, fields, AGENTS.get(who))

    @rule(who=callers, number=numbers, column=columns, place=st.integers(0, 4))
    def place(self, who, number, column, place):
        cards = self.model.seen(column, AGENTS.get(who))
        before = cards[place] if place < len(cards) else None
        self.change(who, number, {"column": column, "before": before})

    @rule(
        who=st.sampled_from(["Ann", "Bob"]),
        number=numbers,
        steps=st.lists(st.sampled_from(["start", "failed", "passed", "return"]), max_size=3),
    )
    def review(self, who, number, steps):
        self.change("user", number, {"project": "web", "column": "review"})
        self.change("user", number, {"agent": "Ann"})
        for step in ["start", *steps]:
            if step == "return":
                self.change("Ann", number, {"column": "review"})
            else:
                self.change(who, number, {"review": step})

    @rule(who=callers, cards=several, fields=some_of("column", "position", "blocked", "agent"))
    def batch(self, who, cards, fields):
        batch = Batch(numbers=cards, **fields)
        refused = self.attempt(who, lambda tx: bulk.change_cards(tx, self.desk.workspace, batch))
        for number in cards:
            if number not in [each["number"] for each in refused]:
                self.model.change(number, fields, AGENTS.get(who))

    @rule(who=callers, column=columns, data=st.data(), extra=st.lists(numbers, max_size=1))
    def reorder(self, who, column, data, extra):
        seen = self.model.seen(column, AGENTS.get(who))
        top = list(dict.fromkeys(data.draw(st.permutations(seen))[:3] + extra)) or [1]
        with suppress(HiveError):
            self.attempt(who, self.desk.emitting(bulk.reorder, Reorder(column=column, cards=top)))
            self.model.arrange(column, top + [each for each in seen if each not in top])

    @rule(
        who=st.just("user") | callers,
        verb=st.sampled_from(["archive", "restore", "delete"]),
        cards=several,
    )
    def shelve(self, who, verb, cards):
        with suppress(HiveError):
            self.attempt(who, self.desk.emitting(getattr(bulk, verb), cards))
            assert who == "user"
            for number in cards:
                getattr(self.model, verb)(number)

    @rule(who=callers, number=numbers, text=st.none() | words)
    def edit_decision(self, who, number, text):
        with suppress(HiveError):
            self.attempt(who, self.desk.emitting(editing.edit_decision, number, 1, text))
            assert who == "user"

    @rule(name=st.sampled_from([*AGENTS]))
    def replace_agent(self, name):
        workspace, agent = self.desk.workspace, self.agent(name)
        self.desk.do(lambda tx: roster.remove_agent(tx, workspace, agent, release=False))
        self.hire(name)

    @rule()
    def two_weeks_pass(self):
        self.desk.now += 14 * DAY
        self.desk.do(fire_due, HIVE)
        for number in self.model.seen("done", None):
            self.model.archive(number)

    @rule(restart=st.booleans())
    def snapshot_or_restart(self, restart):
        before = fingerprint(self.desk.state)
        if restart:
            self.desk.restart()
        else:
            save_state(self.desk.state, self.desk.snapshots)
            assert load_state(self.desk.log, self.desk.snapshots)[1] == self.desk.state.position
        assert fingerprint(self.desk.state) == before

    @invariant()
    def each_caller_sees_the_models_order_and_nothing_else(self):
        for who in ("user", "Ann", "Cy"):
            own, view = AGENTS.get(who), BoardView(self.desk.workspace, self.caller(who), 0)
            wanted = [
                (column, place, number)
                for column in COLUMNS
                for place, number in enumerate(self.model.seen(column, own), 1)
            ]
            total, cards = view.select(CardQuery())
            shown = map(view.card, cards)
            assert [(each["column"], each["order"], each["number"]) for each in shown] == wanted
            assert total == len(wanted)
            others = {n for n, project in self.model.project.items() if own not in (None, project)}
            archive = view.select(CardQuery(archived=True))[1]
            assert {card.number for card in archive} == self.model.archived.keys() - others
            for number in others:
                with pytest.raises(NotFound, match=f"^Unknown task #{number}$"):
                    visible_card(view.workspace, view.caller, number)

    @invariant()
    def only_a_card_in_review_is_being_reviewed(self):
        for card in self.desk.workspace.board.cards.values():
            if card.review:
                assert card.shelf == "review"
                assert self.desk.workspace.agents[card.review.agent].project == card.project

    def teardown(self):
        with self.scratch:
            log, live = self.desk.log, fingerprint(self.desk.state)
            assert fingerprint(load_state(log, self.desk.snapshots)[0]) == live
            assert fingerprint(fold(log.read())) == live
            check_events(log.read())
            self.desk.close()


TestBoard = BoardMachine.TestCase
TestBoard.settings = settings(max_examples=30, stateful_step_count=50)

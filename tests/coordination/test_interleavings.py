"""Whatever the order of changes, watches, reads and restarts, nothing watched goes untold."""

import re
import shutil
import tempfile
from contextlib import ExitStack
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from hive.domain.agents import roster, sessions
from hive.domain.board.editing import change_card, create_card
from hive.domain.board.requests import CardChange, NewCard
from hive.domain.callers import HIVE, USER
from hive.domain.deliveries.inbox import inbox_view, read_inbox
from hive.domain.digest import fingerprint
from hive.domain.merge_slots import decisions as slots
from hive.domain.merge_slots.views import claim_reply
from hive.domain.projects.decisions import create_workspace
from hive.domain.watches import starting
from hive.domain.watches.requests import CardWait
from hive.engine.loading import fold
from hive.engine.timers import fire_due
from hive.home import Home
from hive.log.store import EventLog
from hive.runtime.node import open_writer
from hive.runtime.provider import Ended, Ready
from hive.runtime.recording import record_update
from hive.times import MINUTE, SECOND

NAMES = ("Ann", "Bob", "Cy")
agents, cards = st.sampled_from(NAMES), st.integers(1, 3)
columns = st.sampled_from(["todo", "doing", "review", "passed"])


class Interleavings(RuleBasedStateMachine):
    """The model knows only what was asked for and what the replies said."""

    def __init__(self):
        super().__init__()
        self.stack, self.now = ExitStack(), 2_000_000_000_000
        self.home = Home(tempfile.mkdtemp())
        self.stack.callback(shutil.rmtree, self.home.path)
        self.log = self.stack.enter_context(EventLog(self.home.log))
        self.writer = open_writer(self.home, self.log, lambda: self.now)
        self.do(USER, lambda tx: create_workspace(tx, "/work", is_repository=True))
        [project] = self.workspace.projects
        for name, card in zip(NAMES, count(1)):
            new = roster.AgentSettings(name=name)
            self.do(
                USER,
                lambda tx, new=new: roster.add_agent(tx, self.workspace, project, new, "script"),
            )
            self.emit(USER, create_card, NewCard(title="A card", project=project), f"k-{card}")
            self.start(name)
        self.watches = {}
        self.since_wake = {}
        self.owed = {name: set() for name in NAMES}
        self.holds = {}
        self.rung = {}

    def teardown(self):
        with self.stack:
            self.pass_time(2 * SECOND)
            for name in NAMES:
                self.read(name)
            assert self.owed == {name: set() for name in NAMES}
            assert fingerprint(fold(self.log.read())) == fingerprint(self.writer.state)

    @property
    def workspace(self):
        [only] = self.writer.state.workspaces.values()
        return only

    def agent(self, name):
        return next(each for each in self.workspace.agents.values() if each.name == name)

    def caller(self, name):
        return sessions.caller_for(self.workspace, self.agent(name)) if name else USER

    def do(self, caller, decide):
        return self.writer.execute(caller, decide)

    def emit(self, caller, decide, *arguments):
        self.do(
            caller,
            lambda tx: tx.emit(self.workspace.id, *decide(self.workspace, caller, *arguments)),
        )

    def start(self, name):
        agent = self.agent(name)
        resume = agent.conversation is not None
        conversation = self.do(
            USER, lambda tx: sessions.start_session(tx, self.workspace, agent, resume)
        )
        self.do(HIVE, lambda tx: record_update(tx, conversation, Ready()))

    @rule(who=st.none() | agents, card=cards, column=st.none() | columns)
    def change(self, who, card, column):
        before = self.workspace.board.cards[card].column
        change = CardChange(column=column, agent="") if column else CardChange(comment="Hello")
        self.emit(self.caller(who), change_card, card, change)
        for name in NAMES:
            if name != who and column != before:
                self.since_wake.get(name, []).append((card, column))
                self.owe(name, card, column)

    def owe(self, name, card, column):
        wait = self.watches.get(name)
        if wait and card in wait.cards and (wait.column is None or wait.column == column):
            self.owed[name].add(card)

    @rule(name=agents, watched=st.sets(cards, min_size=1), column=st.none() | columns)
    def watch(self, name, watched, column):
        wait = CardWait(wake=True, cards=sorted(watched), column=column, limit_minutes=30)
        reply = self.do(
            self.caller(name), lambda tx: starting.watch_cards(tx, self.workspace, wait)
        )
        if "already" in reply:
            self.watches.pop(name, None)
            self.since_wake[name] = []
            return
        self.watches[name] = wait
        for card, moved_to in self.since_wake.get(name, []):
            self.owe(name, card, moved_to)
        self.since_wake.pop(name, None)

    @rule(name=agents)
    def read(self, name):
        agent = self.agent(name).id
        ids = self.do(self.caller(name), lambda tx: read_inbox(tx, self.workspace, agent, None))
        for item in inbox_view(self.workspace, agent, ids)["items"]:
            self.owed[name] -= set(map(int, re.findall(r"#(\d) is in", item["text"])))
        if name in self.watches and agent not in self.workspace.watches.by_agent:
            assert ids, "a watch ended with no wake"
            del self.watches[name]
            self.since_wake[name] = []

    @rule(name=agents)
    def end_turn(self, name):
        conversation = self.writer.state.conversations[self.agent(name).conversation]
        for delivery in re.findall(
            r"\bm\d+\b(?! again)", conversation.running.prompt if conversation.running else ""
        ):
            self.rung[delivery] = self.rung.get(delivery, 0) + 1
            assert self.rung[delivery] <= 2
        self.do(HIVE, lambda tx: record_update(tx, conversation, Ended()))

    @rule(length=st.sampled_from([1, 2 * SECOND, 3 * MINUTE, 61 * MINUTE]))
    def pass_time(self, length):
        self.now += length
        self.do(HIVE, fire_due)

    @rule()
    def crash(self):
        self.writer = open_writer(self.home, self.log, lambda: self.now)
        self.holds.clear()
        for name in NAMES:
            self.start(name)

    @rule(name=agents)
    def restart_agent(self, name):
        self.do(USER, lambda tx: sessions.end_session(tx, self.workspace, self.agent(name)))
        self.holds.pop(name, None)
        self.start(name)

    @rule(name=agents)
    def claim(self, name):
        agent = self.agent(name)
        self.do(
            self.caller(name), lambda tx: slots.claim(tx, self.workspace, agent, "main", None, 0)
        )
        reply = claim_reply(self.workspace, self.slot(), agent.id, False)
        if reply["held"]:
            self.holds[name] = reply["until"]

    @rule(name=agents)
    def release(self, name):
        self.do(self.caller(name), lambda tx: slots.release(tx, self.workspace, self.slot()))
        self.holds.pop(name, None)

    def slot(self):
        return self.workspace.merge_slots.get(self.agent("Ann").project, "main")

    @invariant()
    def a_slot_has_one_holder_and_no_idle_line(self):
        assert sum(until > self.now for until in self.holds.values()) <= 1
        assert self.slot().holder or not self.slot().line

    @invariant()
    def an_idle_agent_has_been_rung_for_all_that_it_has_not_read(self):
        for delivery in self.workspace.mail.unread.values():
            conversation = self.writer.state.conversations[
                self.workspace.agents[delivery.agent].conversation
            ]
            assert conversation.busy or delivery.rings == 2


TestInterleavings = Interleavings.TestCase
TestInterleavings.settings = settings(max_examples=40, stateful_step_count=50)

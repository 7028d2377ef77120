"""Nodes that change chats while apart agree once they have the same events, in whatever order."""

import random
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from hive.domain.assets.changes import NewAsset, assets_of, remove_asset, save_asset
from hive.domain.callers import USER
from hive.domain.conversations import chats, context, events, forks, titles, turns
from hive.domain.conversations.configuration import configure
from hive.domain.conversations.folders import forget_folder, use_folder
from hive.domain.conversations.model import Setup
from hive.domain.conversations.requests import ApprovalAnswer, NewChat
from hive.domain.conversations.transcript import turns_newest_first
from hive.domain.conversations.unseen import missed_turns
from hive.domain.digest import digest
from hive.domain.recovery import close_open_work
from hive.domain.rules import reactions
from hive.domain.state import State
from hive.domain.subjects import LOCAL, NodeCreated
from hive.domain.transaction import Transaction
from hive.log.erasure import blanked

IDS = random.Random(0)


class Member:
    """A node's log and fold, with no disk."""

    def __init__(self, name, skew=0):
        self.name, self.now, self.runs = name, 10**6 + skew, 0
        self.state, self.log = State(), []
        self.do(lambda tx: tx.emit(LOCAL, NodeCreated()))

    def do(self, decide):
        self.now += 1
        tx = Transaction(self.state, USER, self.now, _hex, self.name, f"r-{self.runs}")
        result = decide(tx)
        tx.react(reactions)
        self.log += tx.records
        return result

    def pull(self, other):
        have = {each.id for each in self.log}
        for record in other.log:
            if record.subject != LOCAL and record.id not in have:
                self.fold(record)

    def fold(self, record):
        self.log.append(record := replace(record, position=len(self.log) + 1))
        self.state.evolve(record)

    def restore(self, commands_lost):
        lost = list(dict.fromkeys(each.command for each in self.log[::-1]))[:-1][:commands_lost]
        kept = next((at for at, each in enumerate(self.log) if each.command in lost), None)
        old, self.log, self.state = self.log[:kept], [], State()
        for record in old:
            self.fold(record)
        self.runs += 1
        self.do(lambda tx: close_open_work(tx, crashed=True))

    def records(self, chat):
        return [each for each in self.log[::-1] if each.subject == chat]

    def transcript(self, chat):
        order = self.state.conversations[chat].order
        return list(turns_newest_first(order, self.records(chat)))[::-1]

    def new_chat(self, folder=None):
        return self.do(lambda tx: _create(tx, folder or use_folder(tx, "/a", "named")))

    def say(self, chat, text):
        def whole_turn(tx):
            turn = turns.request_turn(tx, tx.state.conversations[chat], text)
            tx.emit(chat, events.BecameResumable("id", turn), events.TurnEnded(turn, "completed"))

        self.do(whole_turn)


def _hex(digits):
    return IDS.randbytes(digits // 2).hex()


def _create(tx, folder):
    return chats.create_chat(tx, tx.new_id("c"), NewChat(), Setup("script", None, None), folder)


def act(member, tx, action, number):
    state, text = tx.state, f"text {number}"
    live = [each for each in state.conversations.values() if not each.deleted]
    if not live:
        return _create(tx, use_folder(tx, f"/{number % 2}", "named"))
    chat = live[number % len(live)]
    turn, skill = chat.running, NewAsset(kind="skill", name="a", description=text, body=text)
    match action:
        case "create":
            _create(tx, chat.folder if number % 2 else use_folder(tx, f"/{number}", "external"))
        case "send" | "steer":
            turns.request_turn(tx, chat, text, steer=action == "steer")
        case "unqueue" if chat.queue:
            turns.remove_queued(tx, chat, chat.queue[-1].id)
        case "reply" if turn:
            tx.emit(
                chat.id,
                events.BecameResumable(text, turn.id),
                events.TurnSaid(turn.id, text),
                events.ToolCallMade(turn.id, text, "run", text),
                events.ApprovalRequested(turn.id, tx.new_id("q"), "1", "run", text, []),
            )
        case "approve" if chat.approvals:
            turns.answer_approvals(tx, chat, ApprovalAnswer(allow=True))
        case "finish" if turn:
            tx.emit(chat.id, events.TurnEnded(turn.id, "completed"))
        case "rename":
            titles.rename(tx, chat, text, "user")
        case "configure":
            configure(tx, chat, Setup("script", text, None), remember=False)
        case "associate":
            chats.associate(tx, chat, ("w-1", f"p-{number}"))
        case "attach":
            context.attach(tx, chat, {f"/{number}": "file"})
        case "detach":
            context.detach(tx, chat, list(chat.attachments)[:1])
        case "fork":
            forks.fork(tx, chat, forks.turns_up_to(member.transcript(chat.id), None), None)
        case "asset" if number % 2 and any(each.text for each in assets_of(state, "script")):
            remove_asset(tx, chat, skill)
        case "asset":
            save_asset(tx, chat, skill.model_copy(update={"replace": True}))
        case "delete":
            chats.delete_chat(tx, chat)
        case "delete folder":
            for each in sorted(state.chats.in_folder[chat.folder]):
                chats.delete_chat(tx, state.conversations[each])
            forget_folder(tx, chat.folder)
    return None


ACTIONS = [
    *["pull", "send", "finish"] * 5,
    *["steer", "reply", "rename", "configure", "asset", "restore"] * 2,
    *("create", "unqueue", "approve", "associate", "attach", "detach", "fork"),
    *("delete", "delete folder"),
]
STEP = st.tuples(st.integers(0, 2), st.sampled_from(ACTIONS), st.integers(0, 11))


@given(st.lists(STEP, min_size=25, max_size=80), st.permutations(range(4)))
def test_every_causal_order_gives_one_state_and_one_transcript(steps, order):
    members = [Member(f"n-{number}", skew=-7 * number) for number in range(4)]
    members[0].new_chat()
    for member in members:
        member.pull(members[0])
    for who, action, number in steps:
        member = members[who]
        if action == "pull":
            member.pull(members[number % 3])
        elif action == "restore":
            members[3].pull(member)
            member.restore(number % 4)
        else:
            member.do(lambda tx: act(member, tx, action, number))  # noqa: B023
    for member in members:
        for other in order:
            member.pull(members[other])
    # This one hears of it all only after the text of deleted chats is erased.
    late, source = Member("n-late"), members[order[-1]]
    erased = source.state.local.erasing
    source.log = [blanked(x) if x.event.tag(x.subject) in erased else x for x in source.log]
    late.pull(source)

    for member in members:
        assert digest(member.state) == digest(late.state)
        assert member.state.local.erasing.keys() == late.state.local.erasing.keys()
        for chat in late.state.chats.ids:
            assert member.transcript(chat) == late.transcript(chat)
            assert len(member.transcript(chat)) == member.state.conversations[chat].turns
    assert not any(each.busy for each in late.state.conversations.values())


def two_with_a_chat():
    desk, laptop = Member("n-desk"), Member("n-laptop", skew=-5000)
    desk.say(chat := desk.new_chat(), "root")
    laptop.pull(desk)
    return desk, laptop, chat


def test_turns_made_apart_stay_together_and_each_provider_is_told_what_it_missed():
    desk, laptop, chat = two_with_a_chat()
    for text in ("desk 1", "desk 2", "desk 3"):
        desk.say(chat, text)
    for text in ("train 1", "train 2"):
        laptop.say(chat, text)
    laptop.pull(desk)

    def missed(member):
        lacking = missed_turns(member.state.conversations[chat], member.records(chat))
        return [each["prompt"] for each in lacking][::-1]

    assert missed(laptop) == ["desk 1", "desk 2", "desk 3"]
    laptop.say(chat, "joined")
    desk.pull(laptop)
    assert (missed(laptop), missed(desk)) == ([], ["train 1", "train 2", "joined"])
    prompts = [each["prompt"] for each in desk.transcript(chat)]
    assert prompts == ["root", "desk 1", "desk 2", "desk 3", "train 1", "train 2", "joined"]


def test_a_users_title_beats_a_later_one_from_a_provider():
    desk, laptop, chat = two_with_a_chat()
    desk.do(lambda tx: titles.rename(tx, tx.state.conversations[chat], "Mine", "user"))
    laptop.say(chat, "more")
    laptop.do(lambda tx: titles.rename(tx, tx.state.conversations[chat], "Its", "provider"))
    laptop.pull(desk)
    assert laptop.state.conversations[chat].title == "Mine"


def test_an_agents_conversation_moves_with_its_home_and_recovery_leaves_the_old_turn_alone():
    old, new = Member("n-old"), Member("n-new")
    created = events.ConversationCreated("script", None, None, agent="a-1")
    old.do(lambda tx: tx.emit("c-1", created))
    old.do(lambda tx: turns.request_turn(tx, tx.state.conversations["c-1"], "before"))
    new.pull(old)
    new.do(lambda tx: close_open_work(tx, crashed=True))
    new.say("c-1", "after")
    assert [each["outcome"] for each in new.transcript("c-1")] == ["running", "completed"]
    old.pull(new)
    old.do(lambda tx: close_open_work(tx, crashed=True))
    new.pull(old)
    assert [each["outcome"] for each in new.transcript("c-1")] == ["interrupted", "completed"]
    assert digest(old.state) == digest(new.state)


def test_deleting_a_folder_takes_a_chat_that_was_made_in_it_offline():
    desk, laptop, chat = two_with_a_chat()
    laptop.say(other := laptop.new_chat(laptop.state.conversations[chat].folder), "secret")
    desk.do(lambda tx: act(desk, tx, "delete folder", 0))
    desk.pull(laptop)
    laptop.pull(desk)
    for member in (desk, laptop):
        assert member.state.chats.ids == [] and member.state.local.erasing.keys() > {chat, other}

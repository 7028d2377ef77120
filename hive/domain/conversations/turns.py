"""One turn runs at a time; the rest wait in order."""

from collections.abc import Iterable, Sequence

from hive.domain.conversations.events import (
    ApprovalAnswered,
    StopRequested,
    TurnEnded,
    TurnRequested,
    TurnStarted,
)
from hive.domain.conversations.model import Approval, Conversation, MessageFile, Outcome
from hive.domain.conversations.requests import ApprovalAnswer
from hive.domain.transaction import Transaction
from hive.errors import Conflict, Invalid, TooMany
from hive.log.events import Record, stream_id

MOST_QUEUED = 100
INTERRUPTED = "Hive stopped before this turn ended."


def request_turn(
    tx: Transaction,
    conversation: Conversation,
    prompt: str | None,
    *,
    steer: bool = False,
    files: Sequence[MessageFile] = (),
) -> str:
    """Gives the turn's id. To steer is to stop the running turn and go next."""
    if len(conversation.queue) >= MOST_QUEUED:
        raise TooMany(f"{MOST_QUEUED} messages are already waiting in this conversation.")
    if steer:
        stop_turn(tx, conversation)
    turn, clock, order = tx.new_id("t"), conversation.clock + 1, conversation.order
    overtakes = conversation.running if steer and conversation.queue else None
    parent = overtakes.id if overtakes else order[-1].turn if order else None
    requested = TurnRequested(turn, parent, clock, prompt, bool(overtakes), list(files))
    tx.emit(conversation.id, requested)
    _start_next(tx, conversation)
    return turn


def start_next_turn(tx: Transaction, record: Record) -> None:
    _start_next(tx, tx.state.conversations[record.subject])


def stop_turn(tx: Transaction, conversation: Conversation) -> str | None:
    """Gives the turn that is being stopped."""
    turn = conversation.running
    if turn and not turn.stopping:
        tx.emit(conversation.id, StopRequested(turn.id))
    return turn.id if turn else None


def remove_queued(tx: Transaction, conversation: Conversation, turn: str) -> bool:
    """Gives whether it was waiting."""
    if waiting := any(each.id == turn for each in conversation.queue):
        tx.emit(conversation.id, TurnEnded(turn, "stopped", removed=True))
    return waiting


def cancel_turn(tx: Transaction, conversation: Conversation, turn: str | None) -> str | None:
    """Stop it if it runs, and remove it if it waits. With no `turn`, stop whichever runs."""
    if turn is None or (conversation.running and conversation.running.id == turn):
        return stop_turn(tx, conversation)
    return turn if remove_queued(tx, conversation, turn) else None


def abandon_turns(
    tx: Transaction, conversation: Conversation, outcome: Outcome, error: str | None
) -> None:
    """All of this node's, and no other's."""
    endings = [
        TurnEnded(turn.id, outcome, error, removed=outcome == "stopped" and turn is not own.running)
        for own in conversation.activities.values()
        if own.node == tx.node
        for turn in own.turns
    ]
    tx.emit(conversation.id, *endings)


def close_lost_turns(tx: Transaction, subjects: Iterable[str]) -> None:
    """A restored node gets back turns of its own that no process runs any more."""
    for subject in sorted(subjects):
        present = stream_id(subject, tx.node, tx.run)
        for stream, activity in list(tx.state.conversations[subject].activities.items()):
            if activity.node == tx.node and stream != present:
                tx.emit(
                    subject, *[TurnEnded(x.id, "interrupted", INTERRUPTED) for x in activity.turns]
                )


def answer_approvals(
    tx: Transaction, conversation: Conversation, answer: ApprovalAnswer
) -> list[str]:
    """Gives the ids that were answered."""
    waiting = conversation.approvals
    ids = list(dict.fromkeys(answer.ids or waiting))
    if not ids:
        raise Conflict("Nothing is waiting for approval there.")
    if gone := [each for each in ids if each not in waiting]:
        raise Conflict(f"{', '.join(gone)} is not waiting for approval there.")
    events = [
        ApprovalAnswered(
            waiting[each].turn,
            each,
            waiting[each].ask,
            answer.allow,
            answer.message,
            _answers(waiting[each], answer),
        )
        for each in ids
    ]
    tx.emit(conversation.id, *events)
    return ids


def _answers(approval: Approval, answer: ApprovalAnswer) -> dict[str, list[str]] | None:
    """Only answers to what was asked, so that no client can rewrite a tool's input."""
    if not (approval.questions and answer.allow):
        return None
    given = answer.answers or {}
    for question in approval.questions:
        picked = given.get(question["question"], [])
        if not picked or (len(picked) > 1 and not question["multiSelect"]):
            how_many = "at least one answer" if question["multiSelect"] else "one answer"
            raise Invalid(f'The question "{question["question"]}" takes {how_many}.')
    return {each["question"]: given[each["question"]] for each in approval.questions}


def _start_next(tx: Transaction, conversation: Conversation) -> None:
    if conversation.running is None and conversation.queue:
        tx.emit(conversation.id, TurnStarted(conversation.queue[0].id))

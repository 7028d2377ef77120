"""Turning a provider's updates into events."""

from hive.domain.agents.events import BackgroundCounted
from hive.domain.agents.sessions import set_status, speaker
from hive.domain.conversations import events
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.turns import request_turn
from hive.domain.transaction import Transaction
from hive.log.events import Event
from hive.runtime import provider
from hive.runtime.provider import Update

# The model has the whole of a tool's output; the transcript needs only enough to follow along.
LONGEST_TOOL_OUTPUT = 20_000

_BEGIN_A_TURN = (provider.Delta, provider.Said, provider.ToolCalled, provider.Asked)


def record_update(tx: Transaction, conversation: Conversation, update: Update) -> None:
    if isinstance(update, provider.Ready | provider.Background):
        _record_for_agent(tx, conversation, update)
        return
    if conversation.running is None and isinstance(update, _BEGIN_A_TURN):
        request_turn(tx, conversation, None)
    if event := conversation.running and _event(tx, conversation, update):
        tx.emit(conversation.id, event)


def _record_for_agent(
    tx: Transaction, conversation: Conversation, update: provider.Ready | provider.Background
) -> None:
    if (found := speaker(tx.state, conversation)) is None:
        return
    workspace, agent = found
    if isinstance(update, provider.Background):
        if update.tasks != agent.background_tasks:
            tx.emit(workspace.id, BackgroundCounted(agent.id, update.tasks))
    elif agent.session and agent.session.status == "starting":
        set_status(tx, workspace, agent, "ready")


def _event(tx: Transaction, conversation: Conversation, update: Update) -> Event | None:
    turn = conversation.running
    assert turn is not None
    match update:
        case provider.Said(text, thinking) if text:
            return (events.TurnThought if thinking else events.TurnSaid)(turn.id, text)
        case provider.ToolCalled(call, tool, given):
            return events.ToolCallMade(turn.id, call, tool, given)
        case provider.ToolFinished(call, output, failed):
            return events.ToolCallEnded(turn.id, call, _clipped(output), failed)
        case provider.Asked(ask, tool, given, questions):
            return events.ApprovalRequested(turn.id, tx.new_id("q", 6), ask, tool, given, questions)
        case provider.Withdrawn(ask):
            asked = (each for each in conversation.approvals.values() if each.ask == ask)
            return next((events.ApprovalWithdrawn(turn.id, each.id) for each in asked), None)
        case provider.Resumable(resume) if resume != conversation.resume_id:
            return events.BecameResumable(resume, turn.id)
        case provider.Ended(outcome, error, usage, prompted) if prompted or turn.prompt is None:
            if turn.stopping and outcome != "completed":
                outcome, error = "stopped", None
            return events.TurnEnded(turn.id, outcome, error, usage)
    return None


def _clipped(output: str) -> str:
    if (extra := len(output) - LONGEST_TOOL_OUTPUT) <= 0:
        return output
    half = LONGEST_TOOL_OUTPUT // 2
    return f"{output[:half]}\n[{extra} characters left out]\n{output[-half:]}"

from dataclasses import replace
from typing import Any

import trio

from hive.domain.merge_slots import decisions
from hive.domain.merge_slots.decisions import SlotClaim, SlotRequest
from hive.domain.merge_slots.model import Slot
from hive.domain.merge_slots.views import claim_reply, slot_view
from hive.domain.transaction import Transaction
from hive.errors import Invalid
from hive.runtime.folders import current_branch
from hive.server.call import Call, Json
from hive.server.table import READERS, route

SLOT = "/v1/projects/{project}/merge-slot"


@route("GET", SLOT, READERS)
async def read_slot(call: Call, request: SlotRequest) -> Json:
    """Who holds a branch's merge slot, and who waits."""
    branch = _branch(call, request)
    return slot_view(call.workspace, _slot(call, branch)) | await _loss(call)


@route("POST", f"{SLOT}/claim", frozenset({"agent"}), waits=True)
async def claim(call: Call, request: SlotClaim) -> Json:
    """Wait in line until the caller holds the slot. A holder's claim extends its hold."""
    branch, agent = _branch(call, request), call.caller.agent or ""
    # Claiming twice is harmless, and a repeat after a restart must join the line again.
    call = replace(call, repeatable=None)

    def ask(seconds: float) -> Any:
        return call.write(
            lambda tx: decisions.claim(
                tx, call.workspace, call.workspace.agents[agent], branch, request.cards, seconds
            )
        )

    def turn_or_out() -> bool | None:
        slot = _slot(call, branch)
        return slot.held_by(agent) or slot.claim_of(agent) is None or None

    extended = await ask(request.seconds)
    with trio.move_on_after(request.seconds):
        await call.node.engine.until(["slot"], turn_or_out)
    if (holder := _slot(call, branch).holder) and holder.owner == agent and not holder.taken:
        await ask(0)
    return claim_reply(call.workspace, _slot(call, branch), agent, extended) | await _loss(call)


@route("POST", f"{SLOT}/release", frozenset({"agent", "user"}))
async def release(call: Call, request: SlotRequest) -> Any:
    """Let go of the slot, or leave its line. The user's release ends anyone's hold."""
    branch = _branch(call, request)

    def let_go(tx: Transaction) -> Json:
        outcome = decisions.release(tx, call.workspace, _slot(call, branch))
        return outcome | {"branch": branch} | decisions.take_loss(tx, call.workspace)

    return await call.write(let_go)


def _branch(call: Call, request: SlotRequest) -> str:
    project = call.own_project()
    if branch := request.branch or current_branch(project.path):
        return branch
    raise Invalid(f"{project.path} is on no branch, so say which branch.")


def _slot(call: Call, branch: str) -> Slot:
    project = call.project()
    return call.workspace.merge_slots.get(project.id, branch)


async def _loss(call: Call) -> Json:
    if call.caller.agent not in call.workspace.merge_slots.lost:
        return {}
    loss: Json = await call.write(lambda tx: decisions.take_loss(tx, call.workspace))
    return loss

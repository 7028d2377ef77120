"""The reactions and timers by which agents wait for each other, in the order that they run."""

from hive.domain.agents import events as agent
from hive.domain.board import events as card
from hive.domain.board.moves import CardMoved
from hive.domain.conversations.events import TurnEnded
from hive.domain.deliveries import doorbells, endings, loop_wakes
from hive.domain.deliveries.events import DeliveryEnded, DeliveryMade, DeliveryReceived
from hive.domain.lanes import reactions as lanes
from hive.domain.lanes import run_control
from hive.domain.lanes.events import LaneHappened, LanePlanned
from hive.domain.merge_slots.decisions import slot_timers
from hive.domain.transaction import Reaction
from hive.domain.watches import reactions as watches
from hive.domain.watches.wakes import wake_timer
from hive.log.events import Event

REACTIONS: tuple[tuple[Reaction, tuple[type[Event], ...]], ...] = (
    (endings.card_moved_on, (card.CardEvent,)),
    (watches.card_changed, (card.CardEvent,)),
    (
        loop_wakes.wake_the_other_side,
        (card.CardCreated, CardMoved, card.CardReturned, card.ReviewDecided),
    ),
    (loop_wakes.pass_on_decision, (card.DecisionRecorded, card.DecisionChanged)),
    (lanes.card_changed, (card.CardEvent,)),
    (lanes.lane_planned, (LanePlanned,)),
    (lanes.member_removed, (agent.AgentRemoved,)),
    (run_control.resume_when_unblocked, (card.CardUnblocked,)),
    (run_control.note_answer, (TurnEnded,)),
    (watches.session_started, (agent.SessionStarted,)),
    (endings.conversation_changed, (agent.SessionStarted,)),
    (watches.wake_lost, (DeliveryEnded,)),
    (doorbells.ring_if_idle, (DeliveryMade, agent.StatusChanged)),
    (watches.lanes_changed, (LaneHappened, agent.StatusChanged)),
    (
        watches.agent_changed,
        (
            agent.StatusChanged,
            agent.BackgroundCounted,
            agent.SessionEnded,
            agent.AgentRemoved,
            DeliveryReceived,
        ),
    ),
)

TIMERS = (
    wake_timer,
    endings.expiry_timer,
    slot_timers,
    lanes.stall_timers,
    run_control.patience_timers,
)

"""Closing what a daemon had under way, when it stops or after it died."""

from hive.domain.agents.sessions import end_session
from hive.domain.conversations.turns import INTERRUPTED, abandon_turns
from hive.domain.deliveries.doorbells import doubt_offers
from hive.domain.progress.runs import close_runs
from hive.domain.transaction import Transaction


def close_open_work(tx: Transaction, *, crashed: bool) -> None:
    """A session of `hive agents exec` is no child of the daemon, so it outlives a crash."""
    for conversation in tx.state.conversations.values():
        abandon_turns(tx, conversation, "interrupted", INTERRUPTED)
    for workspace in tx.state.hosted():
        for agent in workspace.agents.values():
            if agent.session and (agent.session.conversation or not crashed):
                doubt_offers(tx, workspace, agent, "Hive restarted")
                end_session(tx, workspace, agent)
    close_runs(tx)

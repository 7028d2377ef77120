"""The short contract that every agent's session is given."""

from hive.domain.notes.handovers import handover_hint
from hive.domain.progress.runs import progress_hint
from hive.domain.state import State
from hive.domain.workspace import Workspace

CONTRACT = """\
You are an agent in Hive. The task board, shared notes, handovers and other projects are Hive's: \
reach them with the hive tools, never by searching the file system. You see your project's cards.
Move a card to doing before you work on it, and to review when you finish, with a comment whose \
first line sums up what you did. A reviewer moves a card that passes to passed. Done means merged. \
Leave hold to the user; if you can't go on, set blocked with the reason. A card's decisions are \
the user's, and outrank its description.
Never poll. To wait, call hive_wait_for_tasks with wake and end your turn. A line that begins \
"[Hive] New in your inbox" means: call hive_inbox, act on what it gives, then ack it.
Read a skill with hive_list_skills before its workflow: work-on-card, review-agent-work, \
card-loop (a builder and a reviewer), merge-ready, handover, pick-up."""


def guidance(state: State, workspace: Workspace, project: str | None) -> str:
    lines = (CONTRACT, progress_hint(state), project and handover_hint(workspace, project))
    return "\n".join(filter(None, lines))

"""What Hive says to the agents of a lane that it drives."""

from hive.domain.agents.assignments import card_in_words
from hive.domain.agents.model import Agent
from hive.domain.agents.views import agent_folder
from hive.domain.board.model import Card
from hive.domain.lanes.model import Run
from hive.domain.workspace import Workspace

_NO_BOOKKEEPING = "Hive runs this lane, so set no watch and merge nothing into the base branch."


def for_builder(workspace: Workspace, run: Run, card: Card, builder: Agent) -> str:
    finish = "Commit your work on this branch" if builder.worktree else "Finish the work"
    signal = "move the card to review" if builder.external else "end your turn"
    then = f"Hive then runs `{run.check}` and hands" if run.check else "Hive then hands"
    parts = [
        f"Work on card #{card.number}: {card.title}",
        run.outcome and "Your last turn on it was cut short. Look at what is done, and go on.",
        run.feedback and f"It is back for more work. {run.feedback}",
        *card_in_words(workspace, card),
        f"{finish}, comment on the card with what you did, and {signal}. {then} it to the "
        f"reviewer. If you need the user, set the card's blocked field. {_NO_BOOKKEEPING}",
    ]
    return "\n\n".join(filter(None, parts))


def for_reviewer(workspace: Workspace, run: Run, card: Card, builder: Agent) -> str:
    where = f"The work is in {agent_folder(workspace, builder)}"
    if run.checked:
        where += f", at commit {run.checked}"
        if start := run.approved or run.base:
            where += f". See it with `git diff {start}...{run.checked}`"
    parts = [
        f"Review card #{card.number}: {card.title}",
        run.outcome == "completed" and "Your last turn ended with no verdict on it. Give one now.",
        *card_in_words(workspace, card),
        f"{where}." + (f" `{run.check}` passes there." if run.check else ""),
        "Your review is already started. Change no files. Give the verdict with hive_update_task: "
        'review "passed", or review "failed" with numbered findings as the comment. Fail it only '
        f"for what must be fixed; make new cards of the rest. {_NO_BOOKKEEPING}",
    ]
    return "\n\n".join(each for each in parts if each)

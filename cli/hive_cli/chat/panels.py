"""The rows around the message box. They are drawn again for every frame."""

from rich.text import Text

from hive.domain.wording import cut
from hive.times import wall_clock
from hive_cli.chat.choices import Choices
from hive_cli.chat.rows import behind, clipped, marked, safe
from hive_cli.chat.session import Session
from hive_cli.chat.wording import elapsed, file_names, on_node

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_QUEUED_SHOWN = 3
_BOX_ROWS = 5


def above(session: Session, height: int) -> list[Text]:
    """The reply's unfinished rows, the status or a request, and what waits to be sent."""
    width, running = session.look.width, session.timeline.running
    rows, room = [Text()], max(height - _BOX_ROWS, 3)
    if not session.connected:
        rows.append(clipped("Hive is not running. Sending a message starts it.", "yellow", width))
    elif session.choices:
        rows += _choices(session.choices, width, room - 2)
        rows.append(clipped(_invitation(session.choices, session.draft.text), "dim", width))
    elif session.busy:
        rows.append(_status(session))
    chips = _chips(session) if not session.choices else []
    preview = running.preview() if running else []
    return [*preview, *rows, *chips, Text("─" * width, "dim")][-room - 1 :]


def below(session: Session) -> list[Text]:
    width = session.look.width
    hint = Text(_hint(session), "dim")
    chat, loaded = session.chat, session.config.get("capabilities") or {}
    model = (loaded.get("model") or chat["model"] or "").rpartition("/")[2]
    facts = [cut(session.agent or chat["title"], width // 4), chat["provider"], model, chat["mode"]]
    room = width - len(hint) - 2
    if room < 12:
        return [Text("─" * width, "dim"), clipped(hint.plain, "dim", width)]
    about = clipped(" · ".join(filter(None, facts)), "dim", room)
    gap = " " * (width - about.cell_len - len(hint))
    return [Text("─" * width, "dim"), Text.assemble(about, gap, hint)]


def _hint(session: Session) -> str:
    if choices := session.choices:
        if choices.typing:
            return "Enter answers · Ctrl-C goes back"
        if choices.cursor is None:
            return "Ctrl-C stops the reply"
        return "↑↓ move · Enter chooses"
    if session.busy:
        return "Enter queues · Ctrl-S steers" if session.draft.text else "Ctrl-C stops"
    return "Alt-Enter for a new line" if session.draft.text else "/help · Ctrl-D leaves"


def _status(session: Session) -> Text:
    running, now = session.timeline.running, wall_clock()
    doing = running.doing if running else "Sending"
    doing += on_node(session.chat["workingOn"] if running else None)
    taken = f" · {elapsed((now - running.started) / 1000)}" if running and running.started else ""
    spinner = _SPINNER[now // 100 % len(_SPINNER)]
    label = clipped(f"{spinner} {doing}", "magenta", session.look.width - len(taken))
    return Text.assemble(label, (taken, "dim"))


def _chips(session: Session) -> list[Text]:
    queued = list(session.timeline.queued.values()) if session.timeline.running else []
    lines = [
        f"Queued {place}: {' '.join([(each['text'] or '')[:400], *file_names(each)])}"
        for place, each in enumerate(queued[:_QUEUED_SHOWN], 1)
    ]
    if len(queued) > _QUEUED_SHOWN:
        lines.append(f"… {len(queued) - _QUEUED_SHOWN} more queued")
    if session.files:
        lines.append("  ".join(f"+ {each.name}" for each in session.files))
    return [clipped(" ".join(each.split()), "cyan", session.look.width) for each in lines]


def _choices(choices: Choices, width: int, room: int) -> list[Text]:
    if question := choices.question:
        title = ": ".join(filter(None, [question["header"], question["question"]]))
    else:
        others = len(choices.permissions) - 1
        title = f"Allow {choices.request['tool']}?"
        title += f" (the first of {others + 1} above)" if others else ""
    rows, focus = marked("? ", title, "bold yellow", width), 0
    labels = {each.label for each in choices.offered}
    for place, choice in enumerate(choices.offered):
        here = place == choices.cursor or choice.action == choices.typing
        label, box = choice.label, ""
        if question and question["multiSelect"] and choice.action in ("option", "other"):
            own = [each for each in choices.ticked if each not in labels]
            ticked = bool(own) if choice.action == "other" else label in choices.ticked
            box = "[x] " if ticked else "[ ] "
            label += f": {', '.join(own)}" if own and choice.action == "other" else ""
        text = Text.assemble(safe(label, "bold cyan" if here else ""))
        if choice.description:
            text.append_text(safe(f"  {choice.description}", "dim"))
        first = Text.assemble(("❯ " if here else "  ", "bold cyan"), box)  # noqa: RUF001
        rows += behind(first, Text(" " * len(first)), text, width)
        focus = len(rows) if here else focus
    return rows[max(focus - room, 0) :][:room]


def _invitation(choices: Choices, draft: str) -> str:
    if choices.cursor is not None or choices.typing:
        return ""
    return (
        "  Queue (Enter) or clear (Ctrl-U) your message first" if draft else "  Press ↓ to choose"
    )

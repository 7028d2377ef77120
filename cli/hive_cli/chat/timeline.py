"""A conversation as its live stream tells it: what to print, what runs and what waits."""

from datetime import datetime

from rich.text import Text

from hive_cli.chat.rows import clipped
from hive_cli.chat.turn import Look, TurnRows, activity_rows, ending_rows, prompt_rows
from hive_cli.chat.wording import Json

SHOWN_ON_OPENING = 5
_PROMPT_LINES = 30


class Timeline:
    def __init__(self, look: Look, prompt_lines: int | None = _PROMPT_LINES) -> None:
        self._prompt_lines = prompt_lines
        self.look = look
        self.running: TurnRows | None = None
        self.running_id: str | None = None
        self.queued: dict[str, Json] = {}
        self.waiting: dict[str, Json] = {}
        self._activity: list[Json] = []
        self._steps_seen: dict[str, int] = {}
        self._opened = False

    def add(self, step: Json) -> list[Text]:
        """Gives the rows that are now final."""
        if step["type"] == "opened":
            return self._open(step["chat"])
        if (turn := step.get("turn")) is None:
            return []
        if step["type"] != "delta":
            self._steps_seen[turn] = self._steps_seen.get(turn, 0) + 1
        rows: list[Text] = []
        match step["type"]:
            case "prompt":
                self.queued[turn] = step
            case "started":
                if prompt := self.queued.pop(turn, None):
                    rows = prompt_rows(prompt, self.look.width, self._prompt_lines)
                self.running, self.running_id, self._activity = TurnRows(self.look), turn, []
            case "thinking" | "tool" | "result":
                self._activity.append(step)
            case "approval":
                self.waiting[step["id"]] = step
            case "answer" | "withdrawn":
                self.waiting.pop(step["id"], None)
            case "ended":
                self.queued.pop(turn, None)
        if self.running and turn == self.running_id:
            rows += self.running.add(step)
            if step["type"] == "ended":
                rows += ending_rows(step, self.running.started, self.look.width)
                self.running, self.running_id, self.waiting = None, None, {}
        return rows

    def knows(self, turn: str) -> bool:
        return turn in self._steps_seen

    def latest_activity(self) -> list[Text]:
        return [row for step in self._activity for row in activity_rows(step, self.look.width)]

    def _open(self, chat: Json) -> list[Text]:
        """Print the latest turns, or on a later connection, the steps that were missed."""
        rows, turns = [], chat["turns"]
        if not self._opened:
            over = [each for each in turns if each["outcome"] not in ("queued", "running")]
            hidden = over[:-SHOWN_ON_OPENING]
            self._steps_seen = {each["id"]: len(each["items"]) for each in hidden}
            if (earlier := chat["turnCount"] - len(turns) + len(hidden)) > 0:
                notice = f"… {earlier} earlier (/history shows them)"
                rows += [Text(), clipped(notice, "dim", self.look.width)]
        self._opened = True
        listed = {each["id"] for each in turns}  # One that was removed is not in the transcript.
        self.queued = {turn: step for turn, step in self.queued.items() if turn in listed}
        if self.running:
            self.running.rejoined()
        for turn in turns:
            for step in turn["items"][self._steps_seen.get(turn["id"], 0) :]:
                rows += self.add(step)
        return rows


def transcript_rows(turns: list[Json], look: Look) -> list[Text]:
    timeline = Timeline(look, prompt_lines=None)
    rows = []
    for turn in turns:
        if body := [row for step in turn["items"] for row in timeline.add(step)]:
            at = f"{datetime.fromisoformat(turn['at']).astimezone():%b %d %H:%M}"
            heading = f"Turn {turn['number']} · {turn['by']} · {at}"
            rows += [Text(), clipped(heading, "dim", look.width), *body[1:]]
    if timeline.running:
        rows += [*timeline.running.preview(), Text(), Text("Still running.", "dim")]
    for prompt in timeline.queued.values():
        rows += [*prompt_rows(prompt, look.width), Text("  Queued.", "dim")]
    return rows

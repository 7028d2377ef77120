"""A conversation as its live stream tells it: what to print, what runs and what waits."""

from datetime import datetime

from rich.text import Text

from hive_cli.chat.rows import clipped, marked
from hive_cli.chat.turn import Look, TurnRows, activity_rows, ending_rows, prompt_rows
from hive_cli.chat.wording import Json, away_text, on_node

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
        self._started: dict[str, list[Json]] = {}
        """The steps of each unfinished turn. Two nodes can run one each, but one is drawn."""
        self._away: set[str] = set()
        self._prompts: dict[str, Json] = {}

    def add(self, step: Json) -> list[Text]:
        """Gives the rows that are now final."""
        if step["type"] == "opened":
            return self._open(step["chat"])
        if (turn := step.get("turn")) is None:
            return []
        if step["type"] not in ("delta", "away", "back"):
            self._steps_seen[turn] = self._steps_seen.get(turn, 0) + 1
        rows = self._set_aside(step) if step["type"] == "away" else self._take(turn, step)
        while self.running is None and (waiting := self._started.keys() - self._away):
            for each in list(self._started[next(x for x in self._started if x in waiting)]):
                rows += self._draw(each)
        return rows

    def _take(self, turn: str, step: Json) -> list[Text]:
        self._away.discard(turn)
        if step["type"] == "prompt":
            self._prompts[turn] = self.queued[turn] = step
        elif step["type"] in ("started", "ended"):
            self.queued.pop(turn, None)
        if step["type"] == "started":
            self._started[turn] = []
        if turn in self._started and (step["type"] != "delta" or turn != self.running_id):
            self._started[turn].append(step)
        return self._draw(step) if turn == self.running_id else []

    def _set_aside(self, step: Json) -> list[Text]:
        """Its node is away. If that comes back, the turn is drawn again from its start."""
        self._away.add(turn := step["turn"])
        self.queued.pop(turn, None)
        if self.running is None or turn != self.running_id:
            return []
        rows = [
            *self.running.preview(),
            Text(),
            *marked("", away_text(step), "yellow", self.look.width),
        ]
        self.running, self.running_id, self.waiting = None, None, {}
        return rows

    def _draw(self, step: Json) -> list[Text]:
        rows: list[Text] = []
        turn = step["turn"]
        match step["type"]:
            case "started":
                if prompt := self._prompts.get(turn):
                    rows = prompt_rows(prompt, self.look.width, self._prompt_lines)
                self.running, self.running_id, self._activity = TurnRows(self.look), turn, []
            case "thinking" | "tool" | "result":
                self._activity.append(step)
            case "approval":
                self.waiting[step["id"]] = step
            case "answer" | "withdrawn":
                self.waiting.pop(step["id"], None)
        if self.running:
            rows += self.running.add(step)
            if step["type"] == "ended":
                del self._started[turn]
                self._prompts.pop(turn, None)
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
        self._away.clear()
        listed = {each["id"] for each in turns}  # One that was removed is not in the transcript.
        self.queued = {turn: step for turn, step in self.queued.items() if turn in listed}
        if self.running:
            self.running.rejoined()
        for turn in turns:
            for step in turn["items"][self._steps_seen.get(turn["id"], 0) :]:
                rows += self.add(step)
        return rows


def transcript_rows(turns: list[Json], look: Look) -> list[Text]:
    rows = []
    for turn in turns:
        timeline = Timeline(look, prompt_lines=None)
        if body := [row for step in turn["items"] for row in timeline.add(step)]:
            at = f"{datetime.fromisoformat(turn['at']).astimezone():%b %d %H:%M}"
            heading = f"Turn {turn['number']} · {turn['by']}{on_node(turn['ranOn'])} · {at}"
            rows += [Text(), clipped(heading, "dim", look.width), *body[1:]]
        if timeline.running:
            still = clipped(f"Still running{on_node(turn['ranOn'])}.", "dim", look.width)
            rows += [*timeline.running.preview(), Text(), still]
        elif turn["outcome"] == "queued":
            rows += [*prompt_rows(turn["items"][0], look.width), Text("  Queued.", "dim")]
    return rows

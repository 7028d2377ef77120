"""One turn on a terminal: steps go in, rows come out."""

from dataclasses import dataclass

from rich.text import Text

from hive.domain.wording import counted
from hive.times import millis
from hive_cli.chat import wording
from hive_cli.chat.markdown import MarkdownStream
from hive_cli.chat.rows import behind, clipped, marked, safe
from hive_cli.chat.wording import Json

_RESULT_LINES = 12
_GUTTER = Text("  │ ", "dim")


@dataclass
class Look:
    width: int
    activity: bool
    theme: str


def prompt_rows(prompt: Json, width: int, most_lines: int | None = None) -> list[Text]:
    lines = (prompt["text"] or "").split("\n")
    text = "\n".join(shown := lines[:most_lines])
    rows = marked("> ", text, "bold cyan", width) if text else []
    if more := len(lines) - len(shown):
        rows.append(clipped(f"  … {counted(more, 'more line')} (/history)", "dim", width))
    for name in wording.file_names(prompt):
        rows += marked("+ ", name, "cyan", width)
    return [Text(), *rows] if rows else []


def activity_rows(step: Json, width: int) -> list[Text]:
    match step["type"]:
        case "thinking":
            return behind(_GUTTER, _GUTTER, safe(step["text"].strip(), "dim italic"), width)
        case "tool":
            return [clipped(f"● {wording.tool_summary(step)}", "blue", width)]
        case "result" if output := step["output"].rstrip():
            lines, style = output.splitlines(), "red" if step["failed"] else "dim"
            if (more := len(lines) - _RESULT_LINES) > 1:
                lines[_RESULT_LINES:] = [f"… {more} more lines"]
            return [_GUTTER + clipped(each.expandtabs(4), style, width - 4) for each in lines]
    return []


class TurnRows:
    def __init__(self, look: Look) -> None:
        self.doing = "Starting"
        self.started: int | None = None
        self._look = look
        self._rows: list[Text] = []
        self._section = ""
        self._message: MarkdownStream | None = None
        self._streamed: list[str] = []
        self._repeated = 0
        self._thought: MarkdownStream | None = None
        self._steps = 0
        self._tools: dict[str, None] = {}
        self._running: dict[str, str] = {}
        self._asked: dict[str, Json] = {}

    def add(self, step: Json) -> list[Text]:
        """Gives the rows that are now final."""
        match step["type"]:
            case "started":
                self.started, self.doing = millis(step["at"]), "Thinking"
            case "delta" if step["thinking"]:
                self._think(step["text"])
            case "delta":
                self._say(step["text"][self._repeated :])
                self._repeated = max(self._repeated - len(step["text"]), 0)
            case "text":
                self._said(step["text"])
            case "thinking" | "tool" | "result":
                self._work(step)
            case "approval":
                self._ask(step)
            case "answer" | "withdrawn":
                self._answered(step)
            case "ended":
                self._end(step)
        rows, self._rows = self._rows, []
        return rows

    def rejoined(self) -> None:
        """A new connection begins with the text that has streamed so far."""
        self._repeated = sum(map(len, self._streamed))

    def preview(self) -> list[Text]:
        if self._message:
            self._message.width = self._look.width
            return self._message.preview()
        if self._thought:
            return _as_thought(self._thought.preview())
        return [Text(), self._summary()] if self._steps else []

    def _say(self, text: str) -> None:
        if not text:
            return
        if self._message is None:
            self._enter("message")
            self._message = MarkdownStream(self._look.width, self._look.theme)
        self.doing = "Writing reply"
        self._streamed.append(text)
        self._rows += self._message.feed(text)

    def _said(self, text: str) -> None:
        streamed = "".join(self._streamed).strip()
        if not streamed:
            self._say(text)
        elif text.strip().startswith(streamed):
            shown = len("".join(self._streamed).lstrip())
            self._say(text.lstrip()[shown:])
        self._end_streams()
        self._streamed, self._repeated, self._section, self.doing = [], 0, "", "Thinking"

    def _think(self, text: str) -> None:
        self.doing = "Thinking"
        if self._look.activity and not self._message:
            if self._thought is None:
                self._enter("activity")
                self._thought = MarkdownStream(self._look.width - len(_GUTTER))
            self._rows += _as_thought(self._thought.feed(text))

    def _work(self, step: Json) -> None:
        if step["type"] == "tool":
            self._running[step["call"]] = step["tool"]
        elif step["type"] == "result":
            self._running.pop(step["call"], None)
        running = ", ".join(dict.fromkeys(self._running.values()))
        self.doing = f"Running {running}" if running else "Thinking"
        if step["type"] == "thinking" and self._thought:
            self._end_streams()
        elif self._look.activity:
            self._enter("activity")
            self._rows += activity_rows(step, self._look.width)
        elif step["type"] != "result":
            self._steps += 1
            if step["type"] == "tool":
                self._tools[step["tool"]] = None

    def _ask(self, step: Json) -> None:
        self._asked[step["id"]] = step
        if not step["questions"]:
            self._section = ""
            self._enter("request")
            bar, width = Text("┃ ", "yellow"), self._look.width
            title = safe(f"Permission needed: {step['tool']}", "bold yellow")
            self._rows += behind(bar, bar, title, width)
            self._rows += behind(bar, bar, safe(wording.input_text(step["input"])), width)

    def _answered(self, step: Json) -> None:
        asked = self._asked.pop(step["id"], None)
        if asked is None:
            return
        self._enter("request")
        width, allowed = self._look.width, step.get("allowed")
        for question in asked["questions"]:
            self._rows += marked("? ", question["question"], "yellow", width)
            answers = (step.get("answers") or {}).get(question["question"], ["Not answered"])
            self._rows += marked("  ", ", ".join(answers), "bold", width)
        if not asked["questions"]:
            word = "Withdrawn:" if allowed is None else "Allowed" if allowed else "Denied"
            mark, style = ("✓ ", "green") if allowed else ("✗ ", "red")
            self._rows += marked(mark, f"{word} {asked['tool']}", style, width)

    def _end(self, step: Json) -> None:
        self._end_streams()
        if self._steps:
            self._enter("")

    def _enter(self, section: str) -> None:
        """Finish what came before, and leave a blank row after it."""
        self._end_streams()
        if self._steps:
            self._rows += [Text(), self._summary()]
            self._steps, self._tools, self._section = 0, {}, ""
        if section and section != self._section:
            self._rows.append(Text())
        self._section = section

    def _end_streams(self) -> None:
        if self._message:
            self._rows += self._message.finish()
        if self._thought:
            self._rows += _as_thought(self._thought.finish())
        self._message = self._thought = None

    def _summary(self) -> Text:
        summary = wording.steps_summary(self._steps, list(self._tools))
        return clipped(f"▸ {summary}", "dim", self._look.width)


def ending_rows(ended: Json, started: int | None, width: int) -> list[Text]:
    if ended["outcome"] != "completed":
        style = "red" if ended["outcome"] in ("failed", "signin") else "yellow"
        return [Text(), *marked("✗ ", wording.ending_text(ended), style, width)]
    seconds = (millis(ended["at"]) - started) / 1000 if started else 0
    facts = [f"Took {wording.elapsed(seconds)}"] * (seconds >= 1) + wording.usage_text(
        ended["usage"]
    )
    return [Text(), clipped(" · ".join(facts), "dim", width)] if facts else []


def _as_thought(rows: list[Text]) -> list[Text]:
    return [Text.assemble(_GUTTER, (row.plain, "dim italic")) for row in rows]

"""Following a turn without a message box. A pipe gets the reply and nothing else."""

import os
import termios
from contextlib import suppress
from typing import TYPE_CHECKING

import orjson
import typer

from hive.errors import Failure, HiveError, Refused
from hive_cli.chat import wording
from hive_cli.chat.wording import Json
from hive_cli.client import Client, ConnectionLost, path
from hive_cli.invocation import Invocation
from hive_cli.output import note, one_line

if TYPE_CHECKING:
    from hive_cli.chat.turn import Look


def look_for(hive: Invocation, activity: bool | None) -> "Look":
    from hive_cli.chat.turn import Look

    values = {each["id"]: each["value"] for each in hive.api.read("/settings", query="chat.")}
    shown = values["chat.showActivity"] == "on" if activity is None else activity
    return Look(hive.out.width - 1, shown, values["chat.codeTheme"])


class TurnPrinter:
    def __init__(self, hive: Invocation, chat: str, activity: bool | None = None) -> None:
        self._hive = hive
        self._out = hive.out
        self._chat = chat
        self._activity = activity
        self._streamed = self._open_line = self._wrote = False
        self._held = ""
        self._screen = None
        if hive.out.terminal and not hive.out.machine and os.environ.get("TERM") != "dumb":
            from hive_cli.chat.live_rows import LiveRows

            self._screen = LiveRows(hive.out, look_for(hive, activity))

    def follow(self, turn: str) -> None:
        """Print a turn as it goes. Raises unless it completes. Ctrl-C stops it."""
        try:
            steps = self._follow(turn)
        except KeyboardInterrupt:
            with suppress(HiveError):
                Client(start=False).post(self._route("stop"), {"turn": turn})
            raise
        if steps and steps[-1]["type"] == "away":
            raise Failure(wording.away_text(steps[-1]))
        if not steps or (last := steps[-1])["type"] != "ended":
            raise Failure(
                f"The reply was cut off. `hive chat show {self._chat}` has what was saved."
            )
        if self._out.whole_reply:
            reply = "\n\n".join(each["text"] for each in steps if each["type"] == "text")
            ending = {name: last[name] for name in ("outcome", "error", "usage")}
            self._out.json(
                orjson.dumps({"chat": self._chat, "turn": turn, "reply": reply} | ending)
            )
        with suppress(HiveError):
            Client(start=False).post(self._route("read"), {"turn": turn})
        if last["outcome"] != "completed":
            raise Failure(wording.ending_text(last))

    def follow_all(self) -> None:
        """Print the running turn and every later one, until interrupted."""
        self._out.whole_reply = False
        for batch in self._hive.api.batches(self._route("live")):
            steps = [orjson.loads(line) for line in batch]
            self._show(steps)
            for step in steps:
                if step["type"] == "ended" and step["outcome"] != "completed":
                    note(wording.ending_text(step))
                elif step["type"] == "away":
                    note(wording.away_text(step))

    def _follow(self, turn: str) -> list[Json]:
        kept = []
        try:
            for batch in self._hive.api.batches(self._route("live"), turn=turn):
                steps = [orjson.loads(line) for line in batch]
                self._show(steps)
                kept += [each for each in steps if each["type"] in ("text", "ended", "away")]
        except ConnectionLost:
            pass
        finally:
            if self._screen:
                self._screen.settle()
            self._end_message()
        return kept

    def _show(self, steps: list[Json]) -> None:
        if self._screen:
            self._screen.show(steps)
        elif not self._out.machine:
            for step in steps:
                self._print(step)
        elif not self._out.whole_reply:
            self._out.json(*map(orjson.dumps, steps))
        over = {each["id"] for each in steps if each["type"] in ("answer", "withdrawn")}
        for step in steps:
            if step["type"] == "approval" and step["id"] not in over:
                self._approve(step)

    def _print(self, step: Json) -> None:
        match step["type"]:
            case "delta" if not step["thinking"]:
                self._write(step["text"])
            case "text":
                if not self._streamed:
                    self._write(step["text"])
                self._end_message()
            case "tool" if self._activity:
                note(wording.tool_summary(step))
            case "ended":
                self._end_message()

    def _write(self, text: str) -> None:
        if not text:
            return
        # A carriage return waits, since the next delta may begin with its line feed.
        text, self._held = self._held + text, "\r" * text.endswith("\r")
        if text := text.removesuffix(self._held):
            self._out.text(f"\n{text}" if self._wrote and not self._streamed else text)
            self._streamed = self._wrote = True
            self._open_line = not text.endswith("\n")

    def _end_message(self) -> None:
        if self._open_line:
            self._open_line = False
            self._out.line()
        self._streamed, self._held = False, ""

    def _approve(self, approval: Json) -> None:
        if self._screen:
            self._screen.pause()
        if approval["questions"] or not self._screen:
            note(wording.request_text(approval))
        if not self._hive.interactive or self._out.machine:
            note(wording.how_to_answer(self._chat, approval))
            return
        try:
            self._hive.api.post(self._route("approvals"), _ask(approval))
        except Refused as error:  # It was answered elsewhere meanwhile.
            note(str(error))

    def _route(self, last: str) -> str:
        return path("chats", self._chat, last)


def _ask(approval: Json) -> Json:
    termios.tcflush(0, termios.TCIFLUSH)  # What was typed before the request can't answer it.
    answer: Json = {"ids": [approval["id"]], "allow": True}
    try:
        if questions := approval["questions"]:
            typed = [_answer_to(each) for each in questions]
            return answer | {"answers": wording.picked(questions, typed)}
        allowed = typer.confirm(f"Allow {one_line(approval['tool'])}?", default=None)
    except typer.Abort:
        raise KeyboardInterrupt from None
    return answer | {"allow": allowed}


def _answer_to(question: Json) -> str:
    while True:
        typed: str = typer.prompt(one_line(question["header"] or question["question"]))
        [labels] = wording.picked([question], [typed]).values()
        if len(labels) == 1 or question["multiSelect"]:
            return typed
        note("This question takes one answer.")

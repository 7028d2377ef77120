"""Following a turn: its reply on stdout, everything else on stderr."""

from typing import Any

import orjson
import typer

from hive.domain.wording import first_line
from hive.errors import Failure
from hive_cli.client import Refused, path
from hive_cli.invocation import Invocation
from hive_cli.output import note, plain

Json = dict[str, Any]


def tool_summary(step: Json) -> str:
    given = step["input"]
    texts = (
        (each for each in given.values() if isinstance(each, str))
        if isinstance(given, dict)
        else ()
    )
    return f"{step['tool']} {first_line(next(iter(texts), ''), 100)}".rstrip()


def request_text(approval: Json) -> str:
    """A waiting approval with its complete input, so that nothing is allowed unseen."""
    if approval["questions"]:
        return "\n".join(map(_question_text, approval["questions"]))
    shown = orjson.dumps(approval["input"], option=orjson.OPT_INDENT_2).decode()
    return f"Permission needed for {approval['tool']}:\n{shown}"


def how_to_answer(chat: str, approval: Json) -> str:
    if approval["questions"]:
        return f"Answer with `hive chat answer {chat} ANSWER`."
    return f"Allow it with `hive chat approve {chat}`, or refuse it with `hive chat deny {chat}`."


class TurnPrinter:
    def __init__(self, hive: Invocation, chat: str) -> None:
        self._hive = hive
        self._out = hive.out
        self._chat = chat
        self._streamed = False
        self._open_line = False
        self._wrote = False

    def follow(self, turn: str) -> None:
        """Print a turn as it goes. Raises unless it completes."""
        steps = []
        for step in self._hive.api.items(path("chats", self._chat, "live"), turn=turn):
            self.step(step)
            if step["type"] != "delta":
                steps.append(step)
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
        if last["outcome"] != "completed":
            raise Failure(last["error"] or f"The reply was {last['outcome']}.")

    def step(self, step: Json) -> None:
        kind = step["type"]
        if self._out.machine:
            if not self._out.whole_reply:
                self._out.json(orjson.dumps(step))
        elif kind == "delta":
            if not step["thinking"]:
                self._write(step["text"])
        elif kind == "text":
            if not self._streamed:
                self._write(step["text"])
            self._end_message()
        elif kind == "tool" and self._out.terminal:
            self._end_message()
            self._out.line(f"  {tool_summary(step)}", "dim")
        elif kind == "ended":
            self._end_message()
        if kind == "approval":
            self._approve(step)

    def _write(self, text: str) -> None:
        if text:
            self._out.text(f"\n{text}" if self._wrote and not self._streamed else text)
            self._streamed = self._wrote = True
            self._open_line = not text.endswith("\n")

    def _end_message(self) -> None:
        if self._open_line:
            self._out.line()
        self._streamed = self._open_line = False

    def _approve(self, approval: Json) -> None:
        note(request_text(approval))
        if not self._hive.interactive or self._out.machine:
            note(how_to_answer(self._chat, approval))
            return
        answer: Json = {"ids": [approval["id"]], "allow": True}
        if questions := approval["questions"]:
            typed = (typer.prompt(plain(each["question"])) for each in questions)
            answer["answers"] = picked(questions, list(typed))
        else:
            answer["allow"] = typer.confirm("Allow?")
        try:
            self._hive.api.post(path("chats", self._chat, "approvals"), answer)
        except Refused as error:  # It was answered elsewhere meanwhile.
            note(str(error))


def picked(questions: list[Json], typed: list[str]) -> dict[str, list[str]]:
    """Answers by question. A number picks an option; any other text is the user's own answer."""
    answers = {}
    for question, text in zip(questions, typed, strict=True):
        labels = {str(place): each["label"] for place, each in enumerate(question["options"], 1)}
        parts = [each.strip() for each in text.split(",")]
        by_number = all(each in labels for each in parts)
        answers[question["question"]] = [labels[each] for each in parts] if by_number else [text]
    return answers


def _question_text(question: Json) -> str:
    options = (
        f"  {place}. {each['label']}" + (f": {each['description']}" if each["description"] else "")
        for place, each in enumerate(question["options"], 1)
    )
    return "\n".join([question["question"], *options])

"""Answering approvals and questions. Nothing is chosen until the user moves into the list."""

from dataclasses import dataclass
from typing import Literal

from hive_cli.chat.wording import Json

Action = Literal["allow", "allow all", "deny", "explain", "option", "other", "done"]


@dataclass(frozen=True)
class Choice:
    action: Action
    label: str
    description: str = ""


class Choices:
    """For the first of the waiting requests. A method that completes it gives the API's body."""

    def __init__(self, waiting: list[Json]) -> None:
        self.waiting = waiting
        self.request = waiting[0]
        self.cursor: int | None = None
        self.ticked: list[str] = []
        self.typing: Action | None = None
        self._answers: dict[str, list[str]] = {}

    @property
    def question(self) -> Json | None:
        unanswered = (q for q in self.request["questions"] if q["question"] not in self._answers)
        return next(unanswered, None)

    @property
    def permissions(self) -> list[str]:
        return [each["id"] for each in self.waiting if not each["questions"]]

    @property
    def offered(self) -> list[Choice]:
        if question := self.question:
            return [
                *(Choice("option", o["label"], o["description"]) for o in question["options"]),
                Choice("other", "Other", "Type your own answer"),
                *[Choice("done", "Send answer")] * question["multiSelect"],
                Choice("deny", "Skip"),
            ]
        count = len(self.permissions)
        return [
            Choice("allow", "Allow"),
            *[Choice("allow all", f"Allow all {count}")] * (count > 1),
            Choice("deny", "Deny"),
            Choice("explain", "Deny, and say why"),
        ]

    @property
    def on_a_tick_box(self) -> bool:
        if self.cursor is None or not (self.question and self.question["multiSelect"]):
            return False
        return self.offered[self.cursor].action == "option"

    def update(self, waiting: list[Json]) -> None:
        """The cursor must not come to rest on a choice that the user did not move to."""
        if not self.question and len(waiting) != len(self.waiting):
            self.cursor = None
        self.waiting = waiting

    def move(self, by: int) -> None:
        """Moving up from the first choice leaves the list."""
        place = (-1 if self.cursor is None else self.cursor) + by
        self.cursor = None if place < 0 else min(place, len(self.offered) - 1)

    def choose(self) -> Json | None:
        assert self.cursor is not None
        choice = self.offered[self.cursor]
        match choice.action:
            case "allow" | "deny":
                return self._body(allow=choice.action == "allow")
            case "allow all":
                return self._body(allow=True, ids=self.permissions)
            case "explain" | "other":
                self.typing, self.cursor = choice.action, None
            case "option":
                return self._pick(choice.label)
            case "done" if self.ticked:
                return self._answer(self.ticked)
        return None

    def typed(self, text: str) -> Json | None:
        action, self.typing = self.typing, None
        if action == "explain":
            return self._body(allow=False, message=text)
        if self.question and self.question["multiSelect"]:
            self.cursor = len(self.offered) - 2
        return None if text in self.ticked else self._pick(text)

    def _pick(self, label: str) -> Json | None:
        assert self.question is not None
        if not self.question["multiSelect"]:
            return self._answer([label])
        if label in self.ticked:
            self.ticked.remove(label)
        else:
            self.ticked.append(label)
        return None

    def _answer(self, labels: list[str]) -> Json | None:
        assert self.question is not None
        self._answers[self.question["question"]] = labels
        self.ticked, self.cursor = [], 0
        return None if self.question else self._body(allow=True, answers=self._answers)

    def _body(self, **fields: object) -> Json:
        return {"ids": [self.request["id"]]} | fields

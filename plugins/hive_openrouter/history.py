"""The messages as the model saw them. The file is a cache: without it, Hive retells the turns."""

import os
import secrets
from pathlib import Path
from typing import Any

import orjson

from hive.plugin import Failure, StaleResume

Json = dict[str, Any]


class History:
    def __init__(self, store: Path, resume: str | None) -> None:
        self.id = resume or secrets.token_hex(8)
        self._file = store / f"openrouter-{self.id}.jsonl"
        self.messages: list[Json] = []
        if resume:
            try:
                self.messages = list(map(orjson.loads, self._file.read_bytes().splitlines()))
            except (OSError, ValueError) as error:
                raise StaleResume(f"Can't read {self._file}: {error}") from error

    def add(self, message: Json) -> None:
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(self._file, "ab", opener=_private) as file:
                file.write(orjson.dumps(message) + b"\n")
        except OSError as error:
            raise Failure(f"Can't write {self._file}: {error.strerror}.") from error
        self.messages.append(message)

    def add_result(self, call: str, output: str) -> None:
        self.add({"role": "tool", "tool_call_id": call, "content": output})

    def begin_turn(self, prompt: str) -> None:
        """A stop or a crash may have left calls with no result, which every API refuses."""
        answered = set()
        for message in reversed(self.messages):
            if message["role"] != "tool":
                for call in message.get("tool_calls", []):
                    if call["id"] not in answered:
                        self.add_result(call["id"], "The turn was stopped before this finished.")
                break
            answered.add(message["tool_call_id"])
        self.add({"role": "user", "content": prompt})

    def take_back(self, before: list[Json]) -> None:
        """Go back to `before`, less its last message: a prompt that no shortening made room for."""
        content = self._file.read_bytes()
        os.truncate(self._file, content.rfind(b"\n", 0, -1) + 1)
        self.messages = before[:-1]

    def shorten(self) -> bool:
        """Forget the older half of the turns, or else of this turn's steps, if there is one."""
        roles = [message["role"] for message in self.messages]
        turns = [index for index, role in enumerate(roles) if role == "user"]
        steps = [index for index, role in enumerate(roles) if role == "assistant"]
        if len(turns) > 1:
            del self.messages[: turns[len(turns) // 2]]
        elif len(steps) > 1:
            del self.messages[steps[0] : steps[len(steps) // 2]]
        return len(self.messages) < len(roles)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)

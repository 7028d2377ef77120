"""A provider whose every delta holds the time when it was made."""

import time

import trio

from hive.plugin import Delta, Ended, TurnProvider

DELTAS = 150
FILLER = "Some **earlier** text, with `code` in it, that makes the reply a long one.\n"


class Stamping(TurnProvider):
    name = "Stamping"
    runs_model = False

    async def turn(self, dialogue, prompt):
        """The prompt is the kind of text, and how many lines come before the timed ones."""
        kind, earlier = prompt.text.split()
        await dialogue.emit(Delta(FILLER * int(earlier) + "```python\n" * (kind == "code")))
        await trio.sleep(1 + int(earlier) / 1000)
        for number in range(DELTAS):
            end = "\n" if kind == "code" and number % 3 == 2 else " "
            await dialogue.emit(Delta(f"t{time.monotonic_ns() // 1000}t{end}"))
            await trio.sleep(0.02)
        return Ended()

"""Copying the command's output. Run as a module, it does so for what the command left running."""

import errno
import os
import select
import sys
import threading
from collections.abc import Callable

from hive_cli.wrapper.steps import Fields, StepFilter

_CHUNK = 2**16
# More than a pipe holds, so all that the command wrote, but not a background process's flood.
_MOST_AFTER_EXIT = 2**20 + _CHUNK
# `#` and `##` begin much else, such as a bar of them; the rest of the mark begins nothing else.
_PATIENCE_SECONDS, _SURE_PATIENCE_SECONDS = 0.2, 5


class Pump(threading.Thread):
    def __init__(
        self, source: int, target: int, exited: int, hear: Callable[[Fields], None]
    ) -> None:
        """`exited` becomes readable when the command has ended."""
        super().__init__(daemon=True)
        self.lost: OSError | None = None
        self._source, self._target, self._exited = source, target, exited
        self._filter = StepFilter(hear)

    def run(self) -> None:
        try:
            ended = self._copy()
            write_all(self._target, self._filter.close())
            if not ended:
                self._hand_over()
        except OSError as error:
            self.lost = None if isinstance(error, BrokenPipeError) else error
        finally:
            os.close(self._source)  # So the command meets a closed pipe, as it would have.

    def _copy(self) -> bool:
        """Gives whether every writer has closed its end."""
        allowance = _MOST_AFTER_EXIT
        while allowance > 0:
            held = len(self._filter.held)
            patience = _SURE_PATIENCE_SECONDS if held > 2 else _PATIENCE_SECONDS if held else None
            ready = select.select([self._source, self._exited], [], [], patience)[0]
            if not ready:
                write_all(self._target, self._filter.release())
                continue
            try:
                chunk = os.read(self._source, _CHUNK)
            except BlockingIOError:
                if self._exited in ready:
                    return False
                continue
            except OSError as error:
                if error.errno != errno.EIO:  # A terminal's way to say that the output has ended.
                    raise
                return True
            if not chunk:
                return True
            write_all(self._target, self._filter.feed(chunk))
            allowance -= len(chunk) if self._exited in ready else 0
        return False

    def _hand_over(self) -> None:
        """A background process still holds the output. It must neither hold us up nor lose it."""
        actions = [
            (os.POSIX_SPAWN_DUP2, self._source, 0),
            (os.POSIX_SPAWN_DUP2, self._target, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        command = [sys.executable, "-P", "-m", __name__]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=actions, setsigmask=())


def write_all(target: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(target, rest) :]
        except BlockingIOError:
            select.select([], [target], [])


if __name__ == "__main__":
    Pump(0, 1, os.pipe()[0], lambda _: None).run()

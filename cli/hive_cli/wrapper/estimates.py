"""How long a command took in a folder, the last few times that it passed."""

import os
import zlib
from contextlib import suppress

from hive.location import home_path

_KEPT_TIMES, _KEPT_COMMANDS = 5, 1000


class Estimates:
    def __init__(self, command_line: str) -> None:
        self._folder = os.path.join(home_path(), "progress-times")
        self._command = os.fsencode(command_line)

    def usual_ms(self) -> int | None:
        times = sorted(self._times())
        return times[len(times) // 2] if times else None

    def remember(self, took_ms: int) -> None:
        times = [*self._times(), took_ms][-_KEPT_TIMES:]
        with suppress(OSError):
            for folder in (os.path.dirname(self._folder), self._folder):
                os.makedirs(folder, 0o700, exist_ok=True)
            with open(draft := f"{self._file()}.{os.getpid()}", "w") as file:
                file.write(" ".join(map(str, times)))
            os.replace(draft, self._file())
            if len(names := os.listdir(self._folder)) > _KEPT_COMMANDS:
                files = [os.path.join(self._folder, name) for name in names]
                for old in sorted(files, key=os.path.getmtime)[: _KEPT_COMMANDS // 10]:
                    os.unlink(old)

    def _times(self) -> list[int]:
        try:
            with open(self._file()) as file:
                return [int(each) for each in file.read(200).split()]
        except (OSError, ValueError):
            return []

    def _file(self) -> str:
        # Only checksums are kept: a command line can hold a secret.
        name = f"{zlib.crc32(os.getcwdb()):08x}{zlib.crc32(self._command):08x}"
        return os.path.join(self._folder, name)

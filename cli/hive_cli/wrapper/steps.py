"""Taking step lines out of a byte stream, holding back as little as can be."""

import re
from collections.abc import Callable

MARK = b"##hive-progress "
LONGEST_LINE = 4096

Fields = dict[str, str]

_LINE = re.compile(
    r"(?:(?:step=(?P<step>[0-9]{1,9})|total=(?P<total>[0-9]{1,9}))(?:\s+|$))*"
    r"(?:name=(?P<name>.*)|log=(?P<log>.*)|wait=(?P<wait>.*))?"
)


def parse(line: bytes) -> Fields:
    """Empty for a line that only looks like a step line."""
    found = _LINE.fullmatch(line[len(MARK) :].decode(errors="replace").strip())
    fields = found.groupdict() if found and len(line) <= LONGEST_LINE else {}
    return {name: value.strip() for name, value in fields.items() if value is not None}


class StepFilter:
    def __init__(self, hear: Callable[[Fields], None]) -> None:
        self.held = b""
        """The start of a line that may yet turn out to be a step line."""
        self._hear = hear
        self._at_line_start = True

    def feed(self, chunk: bytes) -> bytes:
        """Gives what can be passed on now."""
        data, self.held = self.held + chunk, b""
        end = len(data)
        last = data.rfind(b"\n") + 1
        if (last or self._at_line_start) and last < end <= last + LONGEST_LINE:
            head = data[last : last + len(MARK)]
            if MARK.startswith(head):
                self.held, end = data[last:], last
        kept, start = [], 0
        found = data.find(MARK, 0, last) if b"#" in data else -1
        while found >= 0:
            line_end = data.index(b"\n", found) + 1
            begins_line = data[found - 1] == ord("\n") if found else self._at_line_start
            if begins_line and (fields := parse(data[found:line_end])):
                self._hear(fields)
                kept.append(data[start:found])
                start = line_end
            found = data.find(MARK, line_end, last)
        self._at_line_start = last == end
        return b"".join([*kept, data[start:end]])

    def release(self) -> bytes:
        """Stop waiting for the rest of the held line."""
        held, self.held = self.held, b""
        self._at_line_start = self._at_line_start and not held
        return held

    def close(self) -> bytes:
        if self.held.startswith(MARK) and (fields := parse(self.held)):
            self._hear(fields)
            self.held = b""
        return self.release()

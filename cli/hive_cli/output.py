"""All that commands print. A terminal gets fitted, coloured text; a pipe gets whole records."""

import json
import os
import re
import select
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

import orjson
import typer

from hive.errors import Invalid
from hive.times import millis, span, wall_clock

if TYPE_CHECKING:
    from rich.console import RenderableType

# Everything that a terminal would obey instead of showing, but for newline and tab.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NARROWEST = 12


def plain(text: str) -> str:
    """Users' and models' text, with nothing left in it that a terminal would act on."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return plain(text).replace("\n", "\\n").replace("\t", "\\t")


def note(text: str) -> None:
    """A notice or an error, kept out of the data."""
    with suppress(OSError):
        _write(2, f"{plain(text)}\n".encode(errors="replace"))


class Output:
    def __init__(self, json: bool = False, jsonl: bool = False, jq: str | None = None) -> None:
        self.terminal = os.isatty(1)
        self.machine = json or jsonl or jq is not None
        self.whole_reply = self.machine and not jsonl
        self.coloured = self.terminal and not os.environ.get("NO_COLOR")
        # Compiled first, so that a mistake in it stops the command before it changes anything.
        self._filter = None if jq is None else _compile(jq)

    def reply(self, body: bytes, render: Callable[[Any], object]) -> None:
        """The API's reply in the form that was asked for. `render` prints it for people."""
        if not self.machine:
            render(orjson.loads(body))
        elif self.whole_reply:
            self.json(body)
        else:
            data = orjson.loads(body)
            self.json(*map(orjson.dumps, data if isinstance(data, list) else [data]))

    def data(self, value: object, render: Callable[[Any], object]) -> None:
        self.reply(orjson.dumps(value), render)

    def json(self, *documents: bytes) -> None:
        if self._filter:
            documents = tuple(line for each in documents for line in self._filtered(each))
        text = b"".join(each + b"\n" for each in documents)
        if self.terminal:
            text = _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text.decode()).encode()
        self.raw(text)

    def raw(self, data: bytes) -> None:
        _write(1, data)

    def text(self, text: str, style: str | None = None) -> None:
        self.raw(self.paint(plain(text), style).encode(errors="replace"))

    def line(self, text: str = "", style: str | None = None) -> None:
        self.raw(f"{self.paint(plain(text), style)}\n".encode(errors="replace"))

    def created(self, identifier: object, sentence: str) -> None:
        self.line(sentence if self.terminal else str(identifier))

    def paint(self, safe_text: str, style: str | None) -> str:
        if not (style and self.coloured and safe_text):
            return safe_text
        from rich.style import Style

        return Style.parse(style).render(safe_text)

    def when(self, at: str) -> str:
        return f"{span(wall_clock() - millis(at))} ago" if self.terminal else at

    def clock(self, at: str) -> str:
        return f"{datetime.fromisoformat(at).astimezone():%b %d %H:%M:%S}" if self.terminal else at

    def fields(self, pairs: Iterable[tuple[str, object]]) -> None:
        """Labelled values, leaving out the empty ones."""
        shown = [(label, str(value)) for label, value in pairs if value not in (None, "")]
        width = max((len(label) for label, _ in shown), default=0) + 1
        rows = (
            f"{self.paint(f'{label}:'.ljust(width), 'dim')} {one_line(value)}\n"
            for label, value in shown
        )
        self.raw("".join(rows).encode(errors="replace"))

    def table(
        self, headers: Sequence[str], rows: Iterable[Sequence[object]], empty: str = ""
    ) -> None:
        """On a pipe: a line a row, with tabs between the fields and no header."""
        cells = [[one_line("" if each is None else str(each)) for each in row] for row in rows]
        if not self.terminal:
            lines = ["\t".join(row) for row in cells]
        elif cells:
            header, *lines = _fitted([[each.upper() for each in headers], *cells], self.width)
            lines.insert(0, self.paint(header, "dim"))
        else:
            lines = [empty] if empty else []
        self.raw("".join(f"{line}\n" for line in lines).encode(errors="replace"))

    def draw(self, renderable: "RenderableType") -> None:
        """Print something of rich's. Its text must have been through `plain`."""
        from rich.console import Console

        colours = "standard" if self.coloured else None
        console = Console(width=self.width, color_system=colours, markup=False, emoji=False)  # type: ignore[arg-type]
        with console.capture() as captured:
            console.print(renderable, highlight=False)
        self.raw(captured.get().encode(errors="replace"))

    @property
    def width(self) -> int:
        if (columns := os.environ.get("COLUMNS", "")).isdecimal() and int(columns):
            return int(columns)
        return (self.terminal and os.get_terminal_size(1).columns) or 120

    def _filtered(self, document: bytes) -> list[bytes]:
        assert self._filter is not None
        try:
            results = self._filter.input_text(document.decode()).all()
        except ValueError as error:
            raise Invalid(f"--jq failed: {error}") from error
        return [each.encode() if isinstance(each, str) else _dumped(each) for each in results]


def _dumped(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # jq's arithmetic goes past 64 bits.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _compile(expression: str) -> Any:
    import jq

    try:
        return jq.compile(expression)
    except ValueError as error:
        raise typer.BadParameter(str(error).partition("\n")[0], param_hint="--jq") from error


def _fitted(rows: list[list[str]], width: int) -> list[str]:
    """Aligned columns, the widest cut to fit. rich's Table takes seconds over a large board."""
    from rich.cells import cell_len, set_cell_size

    columns = [each for each in zip(*rows, strict=True) if any(each[1:])]
    widths = [min(width, max(map(cell_len, each))) for each in columns]
    while sum(widths) + 2 * (len(widths) - 1) > width and max(widths) > _NARROWEST:
        widths[widths.index(max(widths))] -= 1

    def fit(cell: str, size: int) -> str:
        return (
            set_cell_size(cell, size)
            if cell_len(cell) <= size
            else f"{set_cell_size(cell, size - 1)}…"
        )

    return ["  ".join(map(fit, row, widths)).rstrip() for row in zip(*columns, strict=True)]


def _write(descriptor: int, data: bytes) -> None:
    """Unbuffered, so that a closed pipe is met here and not as the interpreter exits."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # Node.js leaves the pipes that it shares non-blocking.
            select.select([], [descriptor], [])

"""Markdown as it streams.

A row is given out once nothing can change it, and is then forgotten. So a delta costs the same
however long the reply is, and finished rows can go to the terminal's own scrollback.
"""

import re
from dataclasses import dataclass, field

from rich.text import Text

from hive_cli.chat.code import Highlighter
from hive_cli.chat.inline import inline, parse_inline
from hive_cli.chat.rows import behind, clipped, safe, wrapped
from hive_cli.chat.tables import Table, divides

_QUOTES = re.compile(r"(?: {0,3}> ?){0,8}")
_FENCE = re.compile(r"( *)((?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?=[^`]*$)|~{3,}) *([^\s`]*)")
_RULE = re.compile(r" *(?:(?:- *){3,}|(?:\* *){3,}|(?:_ *){3,}|={3,} *)")
_START = re.compile(r"( *)(?:(#{1,6}) +|([-*+]|\d{1,9}[.)]) +)?")
_ONLY_MARKS = re.compile(r"[ >#*+\-_=`~\d.)]*")
# Text that waits for a closing mark or a line's end is shown as it is past this length.
_LONGEST_UNSETTLED = 2000


@dataclass
class _Line:
    """A line of prose, of which the first rows may be out already."""

    first: Text
    rest: Text
    style: str
    unsettled: str
    last_row: Text = field(default_factory=Text)
    rows_out: bool = False


@dataclass(frozen=True)
class _Fence:
    mark: str
    indent: int
    quoted: bool
    margin: Text
    highlighter: Highlighter


class MarkdownStream:
    def __init__(self, width: int, theme: str = "dark") -> None:
        self.width = width
        self._theme = theme
        self._rows: list[Text] = []
        self._source = ""
        self._line: _Line | None = None
        self._fence: _Fence | None = None
        self._header: str | None = None
        self._table: Table | None = None
        self._begun = self._gap = self._after_return = False

    def feed(self, text: str) -> list[Text]:
        """Gives the rows that are now final."""
        if self._after_return:
            text = f"\r{text}"
        self._after_return = text.endswith("\r")
        lines = text.removesuffix("\r").replace("\r\n", "\n").replace("\t", "    ").split("\n")
        for place, line in enumerate(lines, 1):
            for start in range(0, len(line), _LONGEST_UNSETTLED):
                self._extend(line[start : start + _LONGEST_UNSETTLED])
            if place < len(lines):
                self._end_line()
        rows, self._rows = self._rows, []
        return rows

    def finish(self) -> list[Text]:
        if self._source or self._line:
            self._end_line()
        self._end_table()
        return self.feed("")

    def preview(self) -> list[Text]:
        """What has come since the last final row, as it would look if it ended here."""
        rows = list(self._table.held()) if self._table else []
        if self._header is not None:
            rows += wrapped(safe(self._header, "dim"), self.width)
        if line := self._line:
            text = line.last_row + _styled(inline(_closed(line.unsettled)), line.style)
            rows += behind(line.first, line.rest, text, self.width)
        elif self._fence and self._source.strip(" `~"):
            rows += self._code(self._fence, self._source, whole=False)
        elif not _ONLY_MARKS.fullmatch(self._source) or self._source.strip().isdecimal():
            rows.append(clipped(self._source, "dim", self.width))
        return [Text(), *rows] if rows and self._gap else rows

    def _extend(self, text: str) -> None:
        if self._line:
            self._line.unsettled += text
        if not (self._line and self._line.rows_out):
            self._source += text
        if not self._line:
            too_long = len(self._source) > _LONGEST_UNSETTLED
            if self._fence and too_long:
                self._end_line()
            elif too_long or self._is_prose():
                self._end_table()
                self._line = self._begin(self._source)
        if self._line:
            self._settle(self._line)

    def _is_prose(self) -> bool:
        source = self._source
        if self._fence or self._table or self._header is not None:
            return False
        body = _unquoted(source)[1]
        return not (_ONLY_MARKS.fullmatch(source) or _FENCE.match(body) or "|" in source)

    def _begin(self, source: str) -> _Line:
        bars, body = _unquoted(source)
        start = _START.match(body)
        assert start is not None
        indent, hashes, bullet = " " * min(len(start[1]), self.width // 3), start[2], start[3]
        mark = "" if not bullet else f"{bullet} " if bullet[0].isdecimal() else "• "
        style = "" if not hashes else "bold magenta" if len(hashes) < 3 else "bold"
        first = Text.assemble(bars, indent, (mark, "yellow"))
        rest = Text.assemble(bars, indent, " " * len(mark))
        return _Line(first, rest, style, body[start.end() :])

    def _settle(self, line: _Line) -> None:
        """Once it overflows a row, style it up to the last space if no mark is open there."""
        if len(line.last_row) + len(line.unsettled) <= self.width:
            return
        too_long = len(line.unsettled) > _LONGEST_UNSETTLED
        cut = line.unsettled.rfind(" ") + 1
        if too_long and cut < len(line.unsettled) // 2:
            cut = len(line.unsettled)
        text, unclosed = parse_inline(line.unsettled[:cut])
        if cut and (too_long or not unclosed):
            line.unsettled = line.unsettled[cut:]
            text = line.last_row + _styled(text, line.style)
            *full, last = wrapped(text, self.width - line.first.cell_len)
            # Wrapping drops spaces at the edge, and the next word needs its own.
            spaces = len(text.plain) - len(text.plain.rstrip(" "))
            last.rstrip()
            line.last_row = last + " " * min(spaces, self.width)
            for row in full:
                self._give([Text.assemble(line.first, row)])
                line.first, line.rows_out = line.rest, True

    def _end_line(self) -> None:
        source, line = self._source, self._line
        self._source, self._line = "", None
        if line and (line.rows_out or "|" not in source):
            self._prose(line)
        elif self._fence:
            self._fenced(self._fence, source)
        elif self._table and "|" in source:
            self._give(self._table.add(source))
        elif self._header is not None and "|" in source and divides(self._header, source):
            self._table, self._header = Table(self._header, source, self.width), None
        else:
            self._end_table()
            self._block(source)

    def _block(self, source: str) -> None:
        bars, body = _unquoted(source)
        if not source.strip():
            self._gap = self._begun
        elif found := _FENCE.match(body):
            indent = len(found[1]) + len(found[2] or "")
            margin = Text.assemble(bars, " " * min(indent + 2, self.width // 3))
            highlighter = Highlighter(found[4][:40], self._theme)
            self._fence = _Fence(found[3], indent, bool(bars), margin, highlighter)
            if label := f"{found[2] or ''}{body[found.start(4) :]}".strip():
                self._give(behind(margin, margin, safe(label, "dim italic"), self.width))
        elif _RULE.fullmatch(body):
            self._give([Text("─" * self.width, "dim")])
        elif "|" in source:
            self._header = source
        else:
            self._prose(self._begin(source))

    def _prose(self, line: _Line) -> None:
        text = line.last_row + _styled(inline(line.unsettled), line.style)
        text.rstrip()
        if text or not line.rows_out:
            self._give(behind(line.first, line.rest, text, self.width))

    def _fenced(self, fence: _Fence, source: str) -> None:
        body = _unquoted(source)[1] if fence.quoted else source
        mark, indent = body.strip(), len(body) - len(body.lstrip())
        if mark.startswith(fence.mark) and not mark.strip(mark[0]) and indent < fence.indent + 4:
            self._fence = None
        else:
            self._give(self._code(fence, source, whole=True))

    def _code(self, fence: _Fence, source: str, *, whole: bool) -> list[Text]:
        body = _unquoted(source)[1] if fence.quoted else source
        code = body[: fence.indent].lstrip() + body[fence.indent :]
        text = fence.highlighter.line(code, whole=whole)
        return behind(fence.margin, fence.margin, text, self.width)

    def _end_table(self) -> None:
        if self._table:
            self._give(self._table.held())
        elif self._header is not None:
            self._prose(self._begin(self._header))
        self._table = self._header = None

    def _give(self, rows: list[Text]) -> None:
        if rows:
            self._rows += [Text(), *rows] if self._gap else rows
            self._begun, self._gap = True, False


def _unquoted(source: str) -> tuple[Text, str]:
    quotes = _QUOTES.match(source)
    assert quotes is not None
    return Text("▌ " * quotes[0].count(">"), "dim"), source[quotes.end() :]


def _styled(text: Text, style: str) -> Text:
    if style:
        text.stylize_before(style)
    return text


def _closed(source: str) -> str:
    """Close code or bold that is still being written, so that its marks don't flash by."""
    for mark in ("`", "**"):
        if source.count(mark) % 2:
            stripped = source.rstrip()
            source = stripped.removesuffix(mark) if stripped.endswith(mark) else stripped + mark
    return source

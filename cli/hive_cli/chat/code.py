"""Fenced code: finding it, and highlighting it a line at a time."""

from functools import lru_cache

from markdown_it import MarkdownIt
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, String, is_token_subtype
from pygments.util import ClassNotFound
from rich.syntax import Syntax
from rich.text import Text

from hive_cli.output import plain

_LONGEST_HIGHLIGHTED = 500


def code_blocks(markdown: str) -> list[str]:
    tokens = MarkdownIt("commonmark", {"html": False}).parse(markdown)
    return [each.content.removesuffix("\n") for each in tokens if each.type == "fence"]


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False, startinline=True)
    except ClassNotFound:
        return None


class Highlighter:
    """Of earlier lines it keeps only the one that opened a string or comment that is still open."""

    def __init__(self, language: str, theme: str) -> None:
        self._lexer = _lexer(language.lower()) if language else None
        self._theme = Syntax.get_theme(f"ansi_{theme}")
        self._opener = ""

    def line(self, code: str, *, whole: bool) -> Text:
        code = plain(code)
        if self._lexer is None or len(code) > _LONGEST_HIGHLIGHTED:
            return Text(code)
        source = f"{self._opener}{code}\n"
        end = len(source) - 1
        if source.rfind("/*") > source.rfind("*/"):
            source += "*/\n"  # Most lexers know such a comment only by its end.
        text, at, still_open = Text(code), 0, False
        for kind, value in self._lexer.get_tokens(source):
            start, at = at, at + len(value)
            if at > len(self._opener) and value.strip():
                style = self._theme.get_style_for_token(kind)
                text.stylize(style, max(start - len(self._opener), 0), at - len(self._opener))
            if start <= end < at:
                still_open = is_token_subtype(kind, String) or kind is Comment.Multiline
        if whole:
            self._opener = (self._opener or f"{code}\n") if still_open else ""
        return text

"""Markdown within a line: emphasis, code and links."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from rich.text import Text

from hive_cli.output import one_line

# CommonMark would read these as emphasis, and show 2*3*4 as 234 and __init__.py as init.py.
_NO_EMPHASIS = re.compile(r"(?<=\d)\*\*?(?=\d)|__[a-z][a-z\d]*(?:_[a-z\d]+)*__")


def _literal(state: StateInline, silent: bool) -> bool:
    if not (found := _NO_EMPHASIS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


_PARSER = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
_PARSER.inline.ruler.before("emphasis", "literal", _literal)
_MARKUP = re.compile(r"[*_`\[~<&\\]")
_OPENER = re.compile(r"`|\[(?![^\[\]]*\](?!\())|\*(?!\s)|~~|(?<![^\W_])_")
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "a": "underline"}


def inline(source: str) -> Text:
    return parse_inline(source)[0]


def parse_inline(source: str) -> tuple[Text, bool]:
    """The styled text, and whether more text could still close something that it opens."""
    if not _MARKUP.search(source):
        return Text(one_line(source)), False
    text, unclosed = Text(), False
    opened: list[tuple[int, str]] = []
    for token in _PARSER.parseInline(source)[0].children or []:
        if token.nesting == 1:
            opened.append((len(text), str(token.attrs.get("href", ""))))
        elif token.nesting == -1:
            start, address = opened.pop()
            text.stylize(_STYLES[token.tag], start)
            _add_address(text, start, address)
        elif token.type == "image":
            start = len(text)
            text.append(one_line(token.content or "image"), "underline")
            _add_address(text, start, str(token.attrs["src"]))
        elif token.type == "code_inline":
            text.append(one_line(token.content), "cyan")
        else:
            # Escaped after parsing, since an entity can spell a control character.
            text.append(one_line(token.content))
            unclosed = unclosed or bool(_OPENER.search(token.content))
    return text, unclosed


def _add_address(text: Text, start: int, address: str) -> None:
    """A link always shows where it leads."""
    if address and address.removeprefix("mailto:") != text.plain[start:]:
        text.append(f" ({one_line(address)})", "dim")

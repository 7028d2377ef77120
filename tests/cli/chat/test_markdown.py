import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hive_cli.chat import inline
from hive_cli.chat.code import code_blocks
from hive_cli.chat.markdown import MarkdownStream
from hive_cli.chat.rows import pieces, printed

SAMPLE = """\
# Title

Some **bold words that run on** and `code with  spaces`, a [link](https://example.com/a) and \
snake_case, then 2 * 3 and more words so that this wraps more than once. The end of it.

1. First item that is long enough to wrap onto another row of the screen
   - nested
2. Second
   ```python
   text = '''one
   two'''
   ```

> quoted

Name | Cost
--- | --:
alpha | 1
日本語 | 200

a | b is no table
"""


def rows_of(chunks, width=40):
    stream, rows = MarkdownStream(width), []
    for chunk in chunks:
        rows += stream.feed(chunk)
        stream.preview()
    return rows + stream.finish()


def shown(chunks, width=40):
    return [row.plain.rstrip() for row in rows_of(chunks, width)]


def styled(rows, test):
    return "".join(text for row in rows for text, style in pieces(row) if test(style))


def test_blocks_are_laid_out():
    assert shown([SAMPLE]) == [
        "Title",
        "",
        "Some bold words that run on and code",
        "with  spaces, a link",
        "(https://example.com/a) and snake_case,",
        "then 2 * 3 and more words so that this",
        "wraps more than once. The end of it.",
        "",
        "1. First item that is long enough to",
        "   wrap onto another row of the screen",
        "   • nested",
        "2. Second",
        "     python",
        "     text = '''one",
        "     two'''",
        "",
        "▌ quoted",
        "",
        "Name    Cost",
        "──────  ────",
        "alpha      1",
        "日本語   200",
        "",
        "a | b is no table",
    ]


@settings(max_examples=40)
@given(st.sets(st.integers(0, len(SAMPLE)), min_size=20), st.sampled_from(["\n", "\r\n"]))
def test_how_the_text_is_split_changes_nothing(cuts, newline):
    text = SAMPLE.replace("\n", newline)
    edges = [0, *sorted(cuts), len(text)]
    chunks = [text[start:end] for start, end in pairwise(edges)]
    assert shown(chunks) == shown([SAMPLE])


def test_styles_hold_when_it_comes_a_letter_at_a_time():
    rows = rows_of(SAMPLE)
    assert shown(SAMPLE) == shown([SAMPLE])
    assert styled(rows, lambda style: style.bold) == "Titlebold words that run onNameCost"


@pytest.mark.parametrize(
    ("code", "inside", "outside"),
    [
        ("python\na = '''one\nif\n'''\nif b", "one", "if b"),
        ("js\n/* one\nif\n*/\nif (b)", "one", "if (b)"),
    ],
)
def test_a_string_or_comment_keeps_its_colour_over_lines(code, inside, outside):
    _, first, middle, _, last = rows_of([f"```{code}\n```"])

    def style(row, word):
        return next(style for text, style in pieces(row) if word in text)

    assert style(middle, "if") == style(first, inside) != style(last, "if")
    assert last.plain.strip() == outside


def test_unfinished_text_is_previewed_without_its_marks():
    stream = MarkdownStream(40)
    assert stream.feed("It is **very") == []
    assert [row.plain for row in stream.preview()] == ["It is very"]


def test_text_never_acts_on_the_terminal():
    hostile = "\x1b]0;title\x07 \x9b2J &#x202e; &#13; [red]x[/red] <b>y</b> [z](http://a/\x1b[2J)"
    for form in ("{}", "`{}`", "```{0}\n{0}\n```", "```sh\n{}", "|{0}|\n|-|\n|{0}|", "![{}](a)"):
        output = printed(rows_of([form.format(hostile)], 200), coloured=True)
        assert re.sub(r"\x1b\[[\d;]*m|\n", "", output).isprintable()
    assert "[red]x[/red] <b>y</b>" in shown([hostile], 200)[0]


@settings(max_examples=150)
@given(st.lists(st.text("ab 日\n\t\r|-#>*_`~[]()<&;\\1.:\x1b", max_size=30)), st.integers(24, 60))
def test_any_text_fits_the_width(chunks, width):
    for row in rows_of(chunks, width):
        assert row.plain.isprintable()
        assert row.cell_len <= width or len(row.plain.rstrip()) <= width or "▌" in row.plain


@pytest.mark.parametrize(
    ("start", "delta"),
    [
        ("", "a **word** "),
        ("[never closed ", "word "),
        ("", "nospace_"),
        ("", "- `item`\n"),
        ("```\n", "code "),
        ("|a|b|\n|-|-|\n", "|`1`|2|\n"),
    ],
)
def test_the_work_for_a_delta_does_not_grow_with_the_reply(start, delta, monkeypatch):
    parsed = []

    class Watched:
        def search(self, source):
            parsed.append(len(source))

    monkeypatch.setattr(inline, "_MARKUP", Watched())
    stream = MarkdownStream(80)
    stream.feed(start)
    for _ in range(150):
        stream.feed(delta * 10)
        assert len(stream.preview()) < 35
    assert max(parsed, default=0) < 2500


def test_code_blocks_are_found_as_written():
    assert code_blocks("- a\n  ```sh\n  ls\n  ```\n\n````\n```\n\tx\n````") == ["ls", "```\n\tx"]


def test_arithmetic_and_dunder_names_are_not_emphasis():
    text = "2*3*4 and 2**8 in __init__.py, but **1** and __two words__"
    assert shown(text, 80) == ["2*3*4 and 2**8 in __init__.py, but 1 and two words"]

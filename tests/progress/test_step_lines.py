import pytest
from hypothesis import given
from hypothesis import strategies as st

from hive_cli.wrapper.steps import LONGEST_LINE, MARK, StepFilter, parse

PIECES = [b"\n", b"\r", b"#", b"\xff\0", b"text", MARK, b"step=2", b" total=3", MARK + b"wait=\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=25), st.integers(1, 40))
def test_only_step_lines_go_however_the_stream_is_cut(pieces, size):
    data, heard = b"".join(pieces), []
    lines = [each + b"\n" for each in data.split(b"\n")]
    lines[-1] = lines[-1][:-1]
    steps = [each for each in lines if each.startswith(MARK) and parse(each)]
    filtering = StepFilter(heard.append)
    passed = b"".join(filtering.feed(data[at : at + size]) for at in range(0, len(data), size))
    assert passed + filtering.close() == b"".join(each for each in lines if each not in steps)
    assert heard == list(map(parse, steps))


@pytest.mark.parametrize(
    "rest, fields",
    [
        (b"step=4 total=12 name=a b=c\r\n", {"step": "4", "total": "12", "name": "a b=c"}),
        (b"total=2 step=1", {"step": "1", "total": "2"}),
        (b"log=/a b", {"log": "/a b"}),
        (b"wait=", {"wait": ""}),
        (b"is a program", {}),
    ],
)
def test_a_lines_fields(rest, fields):
    assert parse(MARK + rest) == fields


def test_little_is_held_back():
    filtering = StepFilter(pytest.fail)
    assert filtering.feed(b"Password: ") == b"Password: "
    assert filtering.feed(b"\n##") == b"\n"
    assert filtering.release() == b"##"
    endless = b"\n" + MARK + b"name=" + b"n" * LONGEST_LINE
    assert filtering.feed(endless) == endless

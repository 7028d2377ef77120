"""Small pieces of English that several subjects use."""

from collections.abc import Iterable


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def first_line(text: str, limit: int) -> str:
    return cut(text.strip().partition("\n")[0].rstrip(), limit)


def ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number}{suffix or 'th'}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def numbers(cards: Iterable[int]) -> str:
    return ", ".join(f"#{card}" for card in cards)

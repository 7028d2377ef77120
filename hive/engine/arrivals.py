"""Checking another node's events before any of them is folded."""

import re
from collections.abc import Callable, Mapping

from hive.domain.subjects import LOCAL, LocalEvent
from hive.errors import Failure
from hive.log.codec import DamagedLog, Shipped, check_fields, from_row
from hive.log.events import Record

_STREAM = re.compile(r"[\w-]{1,64}/n-\w{1,32}/r-[\w.]{1,48}", re.ASCII)
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)


class RefusedBatch(Failure):
    pass


def new_records(
    rows: list[Shipped],
    held: Mapping[str, int],
    command_of: Callable[[str, int], object],
    head: int,
) -> list[tuple[Record, bytes]]:
    """Those that a log lacks, each with its bytes as they came. `held` is its streams' versions."""
    versions: dict[str, int] = {}
    repeats: dict[str, Shipped] = {}
    found: list[tuple[Record, bytes]] = []
    for row in rows:
        stream, version = row.stream, row.version
        if (have := versions.get(stream)) is None:
            if not _STREAM.fullmatch(stream) or stream.startswith(f"{LOCAL}/"):
                raise RefusedBatch(
                    f"It sent a malformed batch: {stream[:80]!r} is no shipped stream."
                )
            have = versions[stream] = held.get(stream, 0)
        if 1 <= version <= held.get(stream, 0):
            repeats[stream] = row
        elif version == have + 1:
            versions[stream] = version
            found.append((_decoded(head + len(found) + 1, row), row.body))
        else:
            raise RefusedBatch(f"It sent version {version} of {stream}, which here is at {have}.")
    # Two histories of one stream differ from where they part, so the last repeat tells.
    for row in repeats.values():
        if command_of(row.stream, row.version) != _decoded(0, row).command:
            raise RefusedBatch(
                f"It has another event as {row.stream}@{row.version}. Two nodes have written "
                "as one: was a running node, or its virtual machine, copied?"
            )
    return found


def _decoded(position: int, row: Shipped) -> Record:
    try:
        record = from_row((position, *row))
        check_fields(record.event)
        actor = record.actor
        texts = (record.command, actor["role"], actor["name"], record.cause or "")
        if isinstance(record.event, LocalEvent) or not _TIME.fullmatch(record.at):
            raise ValueError("a local event, or a bad time")
        "".join(texts)  # Raises unless they are all text.
    except (DamagedLog, ValueError, TypeError, KeyError) as error:
        cause = " ".join(str(error.__cause__ or error).split())[:200]
        raise RefusedBatch(
            f"It sent a malformed event, {row.stream}@{row.version}: {cause}."
        ) from error
    return record

"""The log as a JSON Lines file: a header, then one event a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel, ValidationError

from hive import __version__
from hive.errors import Invalid
from hive.log.codec import check_fields, from_json, to_line
from hive.log.events import Actor, Record
from hive.log.store import FORMAT, EventLog, require_format


class _Envelope(BaseModel, strict=True, defer_build=True):
    position: int
    stream: str
    version: int
    at: str
    actor: Actor
    data: dict[str, Any]


def export_lines(records: Iterable[Record], count: int) -> Iterator[bytes]:
    header = {"hiveLog": FORMAT, "writtenBy": __version__, "events": count}
    yield orjson.dumps(header, option=orjson.OPT_APPEND_NEWLINE)
    yield from map(to_line, records)


def read_file(path: Path) -> Iterator[Record]:
    """The records of an export, or of a node's `log.sqlite`."""
    if path.suffix == ".sqlite":
        with EventLog(path, writable=False) as log:
            yield from log.read()
    else:
        with path.open(encoding="utf-8-sig") as file:
            try:
                yield from _read_export(path, file)
            except UnicodeDecodeError as error:
                raise Invalid(f"{path} is not a Hive log export: it is not UTF-8 text.") from error


def _read_export(path: Path, lines: Iterable[str]) -> Iterator[Record]:
    promised = found = 0
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            shown = orjson.loads(line)
            if "hiveLog" in shown:
                require_format(path, shown["hiveLog"], shown["writtenBy"])
                promised += shown["events"]
                continue
            record = _checked(shown)
        except ValidationError as error:
            problem = error.errors()[0]
            why = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
            raise Invalid(f"{path}, line {number}, is not a Hive event: {why}.") from error
        except orjson.JSONDecodeError as error:
            raise Invalid(f"{path}, line {number}, is not a Hive event: it is not JSON.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise Invalid(f"{path}, line {number}, is not a Hive event: {error!r}.") from error
        found += 1
        yield record
    if found < promised:
        raise Invalid(f"{path} is cut short: it holds {found} of its {promised} events.")
    if not found:
        raise Invalid(f"{path} holds no events.")


def _checked(shown: dict[str, Any]) -> Record:
    """A file may have been edited, so it is trusted less than the log."""
    _Envelope.model_validate(shown)
    record = from_json(shown)
    check_fields(record.event)
    return record

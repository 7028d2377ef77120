"""Checking stored events against schemas/."""

import json
from contextlib import suppress
from functools import cache

from jsonschema import Draft202012Validator

from hive.log.codec import to_json
from hive.log.store import EventLog, NewerLog
from tests.support.installs import CHECKOUT


@cache
def _validator(kind):
    schema = json.loads((CHECKOUT / "schemas/events" / f"{kind}.json").read_text())
    return Draft202012Validator(schema | {"additionalProperties": False})


def check_events(records):
    """Gives the kinds that were met."""
    kinds = set()
    for shown in map(to_json, records):
        _validator(shown["type"]).validate(shown["data"])
        kinds.add(shown["type"])
    return kinds


def check_stored_events(home):
    if home.log.exists():
        with suppress(NewerLog), EventLog(home.log, writable=False) as log:
            check_events(log.read())

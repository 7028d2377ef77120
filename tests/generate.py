"""Writes the files that are generated from the code: `make generate`."""

import inspect
import json
from pathlib import Path

from pydantic import TypeAdapter

from hive.domain.rules import register_events
from hive.log.events import REGISTRY
from hive.server.reference.openapi import document
from tests.support.references import command_reference, route_reference

ROOT = Path(__file__).parent.parent


def event_schemas():
    register_events()
    for kind, cls in sorted(REGISTRY.items()):
        schema = TypeAdapter(cls).json_schema()
        schema.pop("description", None)
        # A dataclass with no docstring is given its signature as one.
        if not cls.__doc__.startswith(f"{cls.__name__}("):
            schema["description"] = inspect.cleandoc(cls.__doc__)
        schema |= {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": kind,
            "x-schema": cls.schema,
            "x-erasable": list(cls.text_fields),
        }
        yield (
            ROOT / "schemas/events" / f"{kind}.json",
            json.dumps(schema, indent=2, sort_keys=True) + "\n",
        )


def references():
    yield ROOT / "docs/commands.md", command_reference()
    yield ROOT / "docs/routes.md", route_reference()
    yield ROOT / "schemas/openapi.json", json.dumps(document(), indent=1, sort_keys=True) + "\n"


def generated_files():
    return dict(event_schemas()) | dict(references())


if __name__ == "__main__":
    for stale in (ROOT / "schemas/events").glob("*.json"):
        stale.unlink()
    for path, text in generated_files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

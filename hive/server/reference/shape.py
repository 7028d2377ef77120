"""The base of every reply's shape. Shapes describe; no reply passes through one."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel


class Shape(BaseModel):
    """Fields are camelCase on the wire. A later version may add more."""

    model_config = ConfigDict(
        alias_generator=lambda name: to_camel(name.rstrip("_")), strict=True, defer_build=True
    )


def _no_default(schema: dict[str, Any]) -> None:
    del schema["default"]


OPTIONAL: Any = Field(default=None, json_schema_extra=_no_default)
"""For a field that may be left out, which is not the same as being null."""


class Ok(Shape):
    ok: Literal[True]


class Error(Shape):
    error: str


class Queued(Shape):
    """The change is recorded, and waits for its workspace's home."""

    queued: Literal[True]
    message: str


class Named(Shape):
    id: str
    name: str

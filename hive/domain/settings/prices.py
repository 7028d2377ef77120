"""A provider's price table: dollars for a million tokens, by model."""

from typing import Annotated, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from hive.errors import Invalid

_Dollars = Annotated[float, Field(ge=0, le=1_000_000)]


@with_config(ConfigDict(extra="forbid", strict=True))
class Price(TypedDict):
    input: _Dollars
    cachedInput: _Dollars
    output: _Dollars
    cacheWrite: NotRequired[_Dollars]


def price_table(text: str) -> dict[str, Price]:
    try:
        return _TABLE.validate_json(text)
    except ValidationError:
        raise Invalid(
            'A price table is JSON such as {"MODEL": {"input": 2, "cachedInput": 0.2, '
            '"output": 8}}, in dollars for a million tokens. cacheWrite is optional.'
        ) from None


_TABLE = TypeAdapter(dict[str, Price], config=ConfigDict(defer_build=True))

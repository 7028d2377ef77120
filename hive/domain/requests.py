"""The base of every typed request, and field types that several share."""

from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from hive.errors import Invalid

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails


class Request(BaseModel):
    """Fields are camelCase on the wire. Unknown ones are ignored, as the Agent API's are."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, frozen=True, strict=True, defer_build=True
    )

    def given(self, field: str) -> bool:
        """Whether the field was sent at all, since null has a meaning for some."""
        return field in self.model_fields_set


R = TypeVar("R", bound=Request)


def from_json(model: type[R], body: bytes) -> R:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        raise Invalid(explain(error)) from None


def from_query(model: type[R], query: dict[str, Any]) -> R:
    try:
        return model.model_validate(query, strict=False)
    except ValidationError as error:
        raise Invalid(explain(error)) from None


def explain(error: ValidationError) -> str:
    problems = []
    for problem in error.errors(include_url=False, include_input=False)[:3]:
        field = ".".join(map(str, problem["loc"]))
        message = _message(problem)
        problems.append(f"{field}: {message}" if field else message)
    return "; ".join(problems)


def _message(problem: "ErrorDetails") -> str:
    match problem["type"], problem.get("ctx"):
        case "string_too_short", {"min_length": 1}:
            return "must not be blank"
        case "string_too_long", {"max_length": int(most)}:
            return f"is over the limit of {most:,} characters"
        case "string_pattern_mismatch", {"pattern": r"^\P{Cc}*$"}:
            return "must be one line, with no control characters"
    return problem["msg"].removeprefix("Value error, ")


def _number(value: object) -> object:
    if not isinstance(value, str):
        return value
    digits = value.strip().removeprefix("#")
    if not (digits.isascii() and digits.isdigit() and len(digits) < 16):
        raise ValueError(f'"{value[:40]}" is not a card number')
    return int(digits)


def card_number(text: str) -> int:
    try:
        number = _number(text)
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    assert isinstance(number, int)
    return number


def _distinct(numbers: list[int]) -> list[int]:
    seen: set[int] = set()
    for number in numbers:
        if number in seen:
            raise ValueError(f"#{number} is listed twice")
        seen.add(number)
    return numbers


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


NotBlank = AfterValidator(_filled)
AnyCase = BeforeValidator(_lowered)
Distinct = AfterValidator(_distinct)
CardNumber = Annotated[int, Field(ge=1, lt=10**15), BeforeValidator(_number)]

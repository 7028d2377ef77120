from typing import Annotated

from pydantic import Field, StringConstraints

from hive.domain.requests import NotBlank, Request

# These end up on a provider's command line, where a leading dash would make an option.
Word = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=1000, pattern=r"^([^-\p{Cc}]\P{Cc}*)?$"),
]
ChatTitle = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=64, pattern=r"^\P{Cc}*$")
]
ServerName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=128, pattern=r"^[^,\p{Cc}]+$")
]
PromptText = Annotated[str, NotBlank]


class ProviderChoice(Request):
    provider: Word | None = None
    model: Word | None = None
    mode: Word | None = None


class SetupChoice(ProviderChoice):
    """Null, unlike a field left out, asks for the provider's own choice."""

    mcp_servers: Annotated[list[ServerName], Field(max_length=30)] | None = None


class NewChat(SetupChoice):
    title: ChatTitle | None = None
    folder: str | None = None
    project: str | None = None


class NewTurn(Request):
    text: PromptText
    steer: bool = False


class ApprovalAnswer(Request):
    """Answers the listed approvals, or all that wait."""

    allow: bool
    ids: list[str] | None = None
    message: Annotated[str, Field(max_length=4000)] | None = None
    answers: dict[str, list[str]] | None = None


class TranscriptQuery(Request):
    turns: Annotated[int, Field(ge=1, lt=10**15)] | None = None

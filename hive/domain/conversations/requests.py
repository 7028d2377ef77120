import unicodedata
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Base64Bytes, Field, StringConstraints, model_validator

from hive.domain.requests import AnyCase, NotBlank, Request

LONGEST_TITLE = 64


def _one_line(text: str) -> str:
    if any(unicodedata.category(each) == "Cc" for each in text):
        raise ValueError("must be one line, with no control characters")
    return text


# These end up on a provider's command line, where a leading dash would make an option.
Word = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=1000, pattern=r"^([^-\p{Cc}]\P{Cc}*)?$"),
]
ChatTitle = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=LONGEST_TITLE),
    AfterValidator(_one_line),
]
ServerName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=128, pattern=r"^[^,\p{Cc}]+$")
]
Count = Annotated[int, Field(ge=0, lt=10**15)]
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
    folder_name: str | None = None
    notes: bool = False
    design: bool = False
    project: str | None = None
    attach: list[str] = Field(default_factory=list)
    ask_for_title: bool = True

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if sum(map(bool, (self.folder, self.folder_name, self.notes))) > 1:
            raise ValueError("give only one of a folder, a folder name and the Notes vault")
        if self.notes and self.design:
            raise ValueError("a design chat needs a folder, and can't be in the Notes vault")
        return self


class InlineFile(Request):
    name: str
    data: Base64Bytes


class NewTurn(Request):
    """A file is the absolute path of one on this node, or a small one's name and base64."""

    text: str = ""
    steer: bool = False
    files: list[str | InlineFile] = Field(default_factory=list)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text.strip() or self.files):
            raise ValueError("text: must not be blank, unless the message has files")
        return self


class NewTitle(Request):
    title: Annotated[ChatTitle, NotBlank]


class ChatsQuery(Request):
    limit: Count = 100
    offset: Count = 0
    group: str | None = None
    project: str | None = None
    activity: Annotated[Literal["working", "unread", "read"], AnyCase] | None = None


class GroupsQuery(Request):
    """`limit` is the chats of each group. `groups` and `offset` page through the groups."""

    limit: Count = 20
    groups: Count = 50
    offset: Count = 0
    group: str | None = None


class ApprovalAnswer(Request):
    """Answers the listed approvals, or all that wait."""

    allow: bool
    ids: list[str] | None = None
    message: Annotated[str, Field(max_length=4000)] | None = None
    answers: dict[str, list[str]] | None = None


class TranscriptQuery(Request):
    turns: Annotated[int, Field(ge=1, lt=10**15)] | None = None

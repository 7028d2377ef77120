from dataclasses import dataclass
from hashlib import sha256

REVISION_DIGITS = 12


@dataclass(slots=True)
class Note:
    content: str
    modified: str
    order: int
    """The workspace's revision at its last change."""
    project: str | None
    """Whose handover it is."""


def revision_of(content: str) -> str:
    return sha256(content.encode()).hexdigest()[:REVISION_DIGITS]

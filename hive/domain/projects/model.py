from dataclasses import dataclass, field

from hive.domain.settings.model import Value


@dataclass(slots=True)
class Project:
    id: str
    name: str
    path: str
    active: bool = False
    removed: bool = False
    """A removed project is kept, so its cards keep their project and its folder stays unlisted."""
    settings: dict[str, Value] = field(default_factory=dict)

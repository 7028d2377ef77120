"""Which paths a manifest may hold, and how much."""

from collections.abc import Iterator

LARGEST_FILE, LARGEST_FOLDER, MOST_ENTRIES = 32 * 2**20, 128 * 2**20, 50_000
LONGEST_NAME, LONGEST_PATH, DEEPEST = 255, 4096, 128

GENERATED = frozenset(
    {".git", "node_modules", "target", ".docker-cache", ".gradle", ".next", "dist", "build"}
    | {"vendor", ".cargo", "__pycache__", ".venv", "venv"}
)
MARKER = ".hive-synced"
"""An empty folder. Without it, a folder that was replaced would pass for one that was emptied."""
DRAFT = ".hive-incoming-"


def is_inside(path: str) -> bool:
    """Whether it is relative, stays in its folder, and is text that can name a file."""
    try:
        names = path.encode().split(b"/")
    except UnicodeEncodeError:
        return False
    return (
        len(path) <= LONGEST_PATH
        and len(names) <= DEEPEST
        and "\0" not in path
        and all(name not in (b"", b".", b"..") and len(name) <= LONGEST_NAME for name in names)
    )


def is_excluded(name: str, is_folder: bool) -> bool:
    """A script may be called `build`. A file `.git` names a path on its own machine."""
    is_own = name.lower() in (".git", MARKER) or name.startswith(DRAFT)
    return is_own or (is_folder and name in GENERATED)


def parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def local_name(name: str) -> str:
    """Another node's name for a folder, as one plain part of a path. It may come out blank."""
    plain = "".join(each if each.isprintable() and each != "/" else "_" for each in name)
    return plain.strip(" ._").encode()[:200].decode(errors="ignore")

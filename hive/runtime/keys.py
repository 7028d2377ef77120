"""API keys of the providers that Hive calls by itself. They stay out of the log and of children."""

import os
import re
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hive.errors import Failure, Invalid, NotFound
from hive.home import Home, write_whole

VARIABLES = {"openrouter": "OPENROUTER_API_KEY"}

_FIT_FOR_A_HEADER = re.compile(r"[!-~]{1,1000}")
_SHORTEST_TO_SHOW_A_PART = 20


def without_keys(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in VARIABLES.values()}


@dataclass(frozen=True)
class Key:
    """The daemon's variable if it is set, else a file. It is read at each use."""

    variable: str
    file: Path

    @classmethod
    def of(cls, home: Home, provider: str) -> "Key":
        if (name := provider.lower()) not in VARIABLES:
            raise NotFound(f'Hive keeps a key for {", ".join(VARIABLES)}, not for "{provider}".')
        return cls(VARIABLES[name], home.path / "keys" / name)

    def read(self) -> str | None:
        key = self._from_variable() or self._from_file()
        return _checked(key) if key else None

    def view(self) -> dict[str, Any]:
        key, source = self.read(), "environment" if self._from_variable() else "file"
        ending = key[-4:] if key and len(key) >= _SHORTEST_TO_SHOW_A_PART else ""
        return {
            "source": key and source,
            "redacted": key and f"****{ending}",
            "variable": self.variable,
            "file": str(self.file),
            "saved": self.file.exists(),
        }

    def save(self, key: str) -> None:
        content = f"{_checked(key.strip())}\n".encode()
        try:
            self.file.parent.mkdir(mode=0o700, exist_ok=True)
            write_whole(self.file, content)
        except OSError as error:
            raise Failure(f"Can't save the key in {self.file}: {error.strerror}.") from error

    def clear(self) -> None:
        self.file.unlink(missing_ok=True)

    def _from_variable(self) -> str:
        return os.environ.get(self.variable, "").strip()

    def _from_file(self) -> str:
        try:
            if self.file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                raise Invalid(f"Other users may read the key in {self.file}. Give it mode 600.")
            return self.file.read_text("utf-8-sig", errors="replace").strip()
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise Failure(f"Can't read the key in {self.file}: {error.strerror}.") from error


def key_for(home: Home, provider: str) -> str | None:
    return Key.of(home, provider).read() if provider in VARIABLES else None


def _checked(key: str) -> str:
    if not _FIT_FOR_A_HEADER.fullmatch(key):
        raise Invalid("An API key is one word of up to 1,000 printable ASCII characters.")
    return key

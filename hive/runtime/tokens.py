"""The node's tokens. None of them is in the log."""

import hmac
import secrets
from pathlib import Path

from hive.home import Home, read_token, write_token


class Tokens:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.user = _kept(home.user_token)
        self.workspace = _kept(home.workspace_token)
        home.session_tokens.mkdir(mode=0o700, exist_ok=True)

    def renew_workspace_token(self) -> None:
        write_token(self._home.workspace_token, token := secrets.token_hex(32))
        self.workspace = token

    def for_launch(self, *claim: str) -> str:
        """A signed statement of which launch holds it, so nothing needs storing or revoking."""
        statement = ".".join(claim)
        return f"{statement}.{self._signature(statement)}"

    def claim(self, token: str) -> list[str] | None:
        statement, _, signature = token.rpartition(".")
        return statement.split(".") if same(signature, self._signature(statement)) else None

    def file_for(self, holder: str, token: str) -> Path:
        write_token(path := self._home.session_tokens / f"{holder}.json", token)
        return path

    def _signature(self, statement: str) -> str:
        return hmac.digest(self.user.encode(), statement.encode(), "sha256").hex()[:40]


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _kept(path: Path) -> str:
    if not path.exists():
        write_token(path, secrets.token_hex(32))
    return read_token(path)

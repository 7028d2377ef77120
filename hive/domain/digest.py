"""Hashes of state, to tell whether two folds or two nodes agree."""

from hashlib import sha256

import orjson

from hive.domain.conversations.shared import shared_chats
from hive.domain.state import State


def digest(state: State) -> str:
    """Covers what is replicated, so nodes that have converged give the same one."""
    return _hash(state.workspaces, state.cluster, shared_chats(state))


def fingerprint(state: State) -> str:
    """Covers all of one node's state."""
    return _hash(state)


def _hash(*parts: object) -> str:
    options = orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS
    return sha256(orjson.dumps(parts, default=_plain, option=options)).hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, bytearray):
        return sha256(value).hexdigest()
    if isinstance(value, set):
        return sorted(value)
    raise TypeError(f"state holds a {type(value).__name__}")

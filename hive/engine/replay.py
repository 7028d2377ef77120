"""Folding the log again from nothing: to see what happened, and to check the live state."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import trio

from hive.domain.board.model import ARCHIVE, COLUMNS
from hive.domain.digest import digest, fingerprint
from hive.domain.state import History
from hive.engine.engine import Engine
from hive.engine.loading import fold
from hive.log.codec import DamagedLog, parts
from hive.log.events import Record
from hive.log.filters import When, up_to


def replay(history: History, to: When | None = None) -> dict[str, Any]:
    kinds: Counter[str] = Counter()

    def counted() -> Iterator[Record]:
        for record in up_to(history(), to):
            kinds[parts(record.event)[0]] += 1
            yield record

    state = fold(counted(), history)
    return {
        "events": kinds.total(),
        "digest": digest(state),
        "position": state.position,
        "workspaces": [
            {
                "name": workspace.name,
                "projects": len(workspace.listed_projects()),
                "agents": len(workspace.agents),
                "cards": {shelf: len(workspace.board.pile(shelf)) for shelf in (*COLUMNS, ARCHIVE)},
            }
            for workspace in state.workspaces.values()
        ],
        "conversations": len(state.conversations),
        "types": dict(sorted(kinds.items())),
    }


async def verify(engine: Engine) -> dict[str, Any]:
    state, log = engine.state, engine.log
    position, live, shared = state.position, fingerprint(state), digest(state)

    def problems() -> list[str]:
        found = [f"SQLite finds damage: {line}" for line in log.damage()]
        try:
            if fingerprint(fold(log.read(until=position), log.read)) != live:
                found.append(
                    "A fold from nothing differs from the live state. Run `hive stop`, "
                    "delete snapshots.sqlite in HIVE_HOME, and verify again."
                )
        except DamagedLog as error:
            found.append(str(error))
        return found

    found = await trio.to_thread.run_sync(problems)
    return {"ok": not found, "events": position, "digest": shared, "problems": found}

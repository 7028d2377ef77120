"""Hands the public event stream to its readers. With none, a commit costs it nothing."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence

import orjson
import trio

from hive.domain.callers import Caller
from hive.domain.feed import items
from hive.domain.feed.items import Item, Json
from hive.domain.feed.sessions import SUBJECTS, SessionNews
from hive.domain.merge_slots.views import slot_view
from hive.domain.notifications.notices import NoticePosted
from hive.domain.workspace import Workspace
from hive.engine.engine import Engine
from hive.log.events import Record
from hive.runtime.notes import Notes
from hive.runtime.progress import LiveProgress

LARGEST_BACKLOG = 2**20
# A comment this often shows a reader that the stream lives, and finds a reader that doesn't.
_QUIET_SECONDS = 25


class ReaderDropped(Exception):
    pass


class _Reader:
    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.backlog = bytearray(b": connected\n\n")
        self.woken = trio.Event()
        self.scope = trio.CancelScope()
        self.lists: dict[tuple[str, str], list[Json]] = {}
        """The runs or slots of each workspace, as it last heard them."""

    def offer(self, frame: bytes) -> None:
        if len(self.backlog) + len(frame) > LARGEST_BACKLOG:
            self.scope.cancel()
        else:
            self.backlog += frame
            self.woken.set()


class Feed:
    def __init__(self, engine: Engine, progress: LiveProgress, notes: Notes) -> None:
        self._engine = engine
        self._progress = progress
        self._readers: set[_Reader] = set()
        self._sessions: SessionNews | None = None
        engine.listen(self._committed, foreign=True)
        progress.on_change, notes.on_skills_change = self._progress_changed, self._skills_changed

    @property
    def readers(self) -> int:
        return len(self._readers)

    async def serve(
        self, caller: Caller, send: Callable[[bytes], Awaitable[None]], allowed: Callable[[], bool]
    ) -> None:
        """Returns once the reader's token is void. Raises ReaderDropped if it falls behind."""
        reader = _Reader(caller)
        self._sessions = self._sessions or SessionNews(self._engine.state, self._engine.now())
        self._readers.add(reader)
        try:
            with reader.scope:
                while True:
                    data, reader.backlog = bytes(reader.backlog), bytearray()
                    reader.woken, going_on = trio.Event(), allowed()
                    # An agent still hears of the end of its own session, which voids its token.
                    if going_on or caller.agent:
                        await send(data or b": alive\n\n")
                    if not going_on:
                        return
                    with trio.move_on_after(_QUIET_SECONDS):
                        await reader.woken.wait()
            raise ReaderDropped
        finally:
            self._readers.remove(reader)
            if not self._readers:
                self._sessions = None

    def _skills_changed(self) -> None:
        self._publish([Item("skills-changed", {}, to_all=True)])

    def _progress_changed(self, workspaces: Iterable[str]) -> None:
        for changed in workspaces if self._readers else ():
            workspace = self._engine.state.workspaces[changed]
            kept = workspace.progress.runs
            runs = [(kept[run["id"]].project, run) for run in self._progress.listing(workspace)]
            self._publish_list("progress-changed", workspace, "runs", runs)

    def _committed(self, records: list[Record]) -> None:
        if self._sessions is None:
            return
        if items.subjects_of(records) & {"viewer", "setting"}:
            for reader in self._readers:
                reader.woken.set()  # Its token may no longer hold.
        state = self._engine.state
        by_workspace = defaultdict(list)
        for record in records:
            if record.subject in state.workspaces:
                by_workspace[record.subject].append(record)
        for subject, own in by_workspace.items():
            self._workspace_changed(state.workspaces[subject], own, self._sessions)
        self._publish(
            items.notice(state, each.event)
            for each in records
            if isinstance(each.event, NoticePosted)
        )

    def _workspace_changed(
        self, workspace: Workspace, records: list[Record], sessions: SessionNews
    ) -> None:
        subjects = items.subjects_of(records)
        self._publish(items.changes(workspace, records))
        if subjects & SUBJECTS:
            self._publish(item for each in records for item in items.addition(workspace, each))
            self._publish(sessions.after(workspace, records, self._engine.now()))
        if "slot" in subjects:
            slots = workspace.merge_slots.by_key.values()
            views = [(slot.project, slot_view(workspace, slot)) for slot in slots]
            self._publish_list("merge-slots-changed", workspace, "slots", views)

    def _publish(self, news: Iterable[Item]) -> None:
        for item in news:
            frame = _frame(item.type, item.fields)
            for reader in self._readers:
                if item.reaches(reader.caller):
                    reader.offer(frame)

    def _publish_list(
        self, kind: str, workspace: Workspace, name: str, entries: Sequence[tuple[str | None, Json]]
    ) -> None:
        """Each reader gets the entries of the projects that it sees, if they have changed."""
        for reader in self._readers:
            if reader.caller.workspace not in (None, workspace.id):
                continue
            seen = [entry for project, entry in entries if reader.caller.sees(project)]
            if seen != reader.lists.get((kind, workspace.id)):
                reader.lists[kind, workspace.id] = seen
                reader.offer(_frame(kind, {"workspacePath": workspace.path, name: seen}))


def _frame(kind: str, fields: Json) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (kind.encode(), orjson.dumps({"type": kind, **fields}))

from hive.domain.manifests.model import Content, Entry, Version
from hive.domain.manifests.paths import is_inside
from hive.domain.state import State
from hive.log.blobs import is_blob_name
from hive.log.events import Event, Record, event


@event("folder.changed", text=("added", "removed"))
class FolderChanged(Event):
    """An edit removes one version and adds another. `clock` is logical.

    Erasure blanks both, or an erased edit would reach a node that was away as a deletion.
    """

    clock: int
    added: list[Entry]
    removed: list[str]

    def tag(self, subject: str) -> str:
        return subject

    def fold(self, state: State, record: Record) -> None:
        versions = {f"{record.id}#{at}": self._version(each) for at, each in enumerate(self.added)}
        if record.subject in state.chats.deleted_folders:
            state.local.erasing[record.subject] = record.id
            return
        manifest = state.manifests[record.subject]
        manifest.clock = max(manifest.clock, self.clock)
        for each in self.removed:
            manifest.versions.pop(each, None)
        manifest.versions |= versions

    def _version(self, entry: Entry) -> Version:
        path, blob = entry["path"], entry["blob"]
        if not (isinstance(path, str) and is_inside(path)):
            raise ValueError("a path in a manifest must be relative and stay in its folder")
        if not (blob is None or is_blob_name(blob)):
            raise ValueError("a blob's name must be a SHA-256")
        return Version(path, Content(blob, bool(blob and entry["executable"])), self.clock)

from hive.domain.notes.model import Note
from hive.domain.state import Local
from hive.domain.subjects import LocalEvent, WorkspaceEvent
from hive.domain.workspace import Workspace
from hive.log.events import Record, event


def note_tag(workspace: str, path: str) -> str:
    return f"{workspace}:{path}"


class NoteEvent(WorkspaceEvent):
    path: str

    def tag(self, subject: str) -> str:
        return note_tag(subject, self.path)


@event("note.written", text=("content",))
class NoteWritten(NoteEvent):
    """`outside` means that the file was changed by something other than Hive."""

    path: str
    content: str
    project: str | None
    outside: bool

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.notes[self.path] = Note(self.content, record.at, workspace.revision, self.project)


@event("note.appended", text=("content",))
class NoteAppended(NoteEvent):
    path: str
    content: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        note = workspace.notes[self.path]
        note.content += self.content
        note.modified, note.order = record.at, workspace.revision


@event("note.deleted")
class NoteDeleted(NoteEvent):
    path: str
    outside: bool

    def apply(self, workspace: Workspace, record: Record) -> None:
        del workspace.notes[self.path]


def files_key(workspace: str, folder: str) -> str:
    return f"{workspace} {folder}"


@event("file.synced")
class FileSynced(LocalEvent):
    """A note and its file on this node agreed, at this revision. Null: neither exists."""

    workspace: str
    folder: str
    """The workspace's. A file that another folder never had was not deleted from it."""
    path: str
    revision: str | None

    def apply(self, local: Local, record: Record) -> None:
        files = local.note_files.setdefault(files_key(self.workspace, self.folder), {})
        if self.revision is None:
            files.pop(self.path, None)
        else:
            files[self.path] = self.revision

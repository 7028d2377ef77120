"""Events outside a conversation that can change what its provider must be started with."""

from hive.domain.assets.changes import AssetEvent
from hive.domain.settings.values import SettingChanged, WorkspaceSettingChanged
from hive.domain.trust import FolderTrusted, TrustRevoked
from hive.engine.engine import Engine
from hive.log.events import Record
from hive.runtime.conversations import Conversations

_CAUSES = (AssetEvent, FolderTrusted, TrustRevoked, SettingChanged, WorkspaceSettingChanged)


def relaunch_on_change(engine: Engine, conversations: Conversations) -> None:
    def committed(records: list[Record]) -> None:
        if any(isinstance(record.event, _CAUSES) for record in records):
            for runner in filter(None, map(conversations.runner, engine.state.conversations)):
                runner.catch_up()

    engine.listen(committed)

"""What must hold: as events travel, and once the cluster has healed."""

from collections import Counter

from hive.domain.cluster.outside import outside_commands
from hive.domain.digest import digest, fingerprint
from hive.domain.subjects import LOCAL
from hive.engine.loading import fold
from tests.cluster.simulation.users import PRIVATE, deleted, secret_of, the_workspace


def holds(machine, record):
    return machine.state.versions.get(record.stream, 0) >= record.version


class Witness:
    """Remembers what was acknowledged, apart from any node."""

    def __init__(self):
        self.commands = {}
        self.lost = set()

    def acknowledged(self, records):
        for record in records:
            if record.subject != LOCAL:
                self.commands.setdefault(record.command, []).append(record)

    def shipped(self, batch):
        lines = batch.body.splitlines()
        local = any(each.startswith(b"local/") or PRIVATE.encode() in each for each in lines)
        assert not local, "a local event was shipped"

    def arrived(self, machine, records):
        for command in {each.command for each in records}:
            assert holds(machine, self.commands[command][-1]), "a command arrived in parts"

    def restored(self, machines):
        """What no node holds any more is the only loss that is allowed."""
        for command, records in self.commands.items():
            if not any(holds(each, records[0]) for each in machines):
                self.lost.add(command)

    def lost_a_deletion(self):
        kinds = {record.event.kind for each in self.lost for record in self.commands[each]}
        return not kinds.isdisjoint(("chat.deleted", "folder.deleted"))


def check_healed(machines, witness):
    logs = [list(each.log.read()) for each in machines]
    owed = {
        (record.id, command)
        for command, records in witness.commands.items()
        if command not in witness.lost
        for record in records
    }
    for log in logs:
        missing = owed - {(each.id, each.command) for each in log}
        assert not missing, f"a node lacks acknowledged events: {sorted(missing)}"
    assert len({digest(each.state) for each in machines}) == 1, "the digests differ"
    for machine, log in zip(machines, logs, strict=True):
        again = fold(log, log.__iter__)
        assert fingerprint(again) == fingerprint(machine.state), "a fold from nothing differs"
        _check_history(machine.state, log)
        stored = machine.stored_bytes()
        for subject in deleted(machine.state):
            assert secret_of(subject).encode() not in stored, "erased text stays"


def _check_history(state, log):
    workspace = the_workspace(state)
    written = [each for each in log if each.subject == workspace.id and each.version > 1]
    live = _live_history(log, workspace.id)
    listed = [e for each in outside_commands(state, workspace.id, log) for e in each.records]
    assert sorted(each.id for each in live + listed) == sorted(each.id for each in written), (
        "an event is neither live nor listed as outside"
    )
    assert state.outside(workspace.id) == len(listed), "the count of what is outside is wrong"
    # Its creation is the one event that a workspace's revision does not count.
    assert workspace.revision == len(live) - 1, "the board is not its live history"

    decided = Counter(_values(live, "request.decided", "request"))
    assert max(decided.values(), default=1) == 1, "a request was decided twice"
    assert decided.keys() == set(_values(log, "request.made", "request")), "a request is undecided"
    assert not workspace.requests, "a decided request still waits"
    for kind, name in (("card.created", "id"), ("card.commented", "text")):
        made = _values(live, kind, name)
        assert len(made) == len(set(made)), f"a change was made twice: {kind}"


def _live_history(log, workspace):
    """Worked out from the log alone, and not by the code under test."""
    records = [each for each in log if each.subject == workspace]
    opened = {each.stream: each.event for each in records if each.version == 1}
    stream = max(opened, key=lambda each: (opened[each].term, each))
    ends = {stream: len(log)}
    while continues := opened[stream].continues:
        stream, version = continues.split("@")
        ends[stream] = int(version)
    return [each for each in records if 1 < each.version <= ends.get(each.stream, 0)]


def _values(records, kind, name):
    return [getattr(each.event, name) for each in records if each.event.kind == kind]

"""Nodes and links with the real writer, log and shipping, stepped by hand."""

from functools import partial

from hive.cluster.node_store import NodeStore
from hive.cluster.shipping import Shipping
from hive.domain.callers import HIVE
from hive.domain.cluster.requests import decide_request, requester, waiting_here
from hive.domain.erasure import TextErased
from hive.domain.recovery import close_open_work
from hive.domain.subjects import LOCAL
from hive.engine.loading import save_state, snapshots_of
from hive.engine.writer import Command, Writer
from hive.errors import HiveError
from hive.home import Home
from hive.log.erasure import blank_in_place, empty_wal
from hive.log.store import EventLog
from hive.times import millis


class Machine:
    """`witness` hears of every commit and arrival."""

    def __init__(self, folder, chance, witness):
        self.home, self._chance, self._witness = Home(folder), chance, witness
        self.now = millis("2030-01-01T00:00:00Z")
        self._backup = None
        self.home.create()
        self.snapshots = snapshots_of(self.home)
        self.start()

    def start(self):
        self.log = EventLog(self.home.log)
        self.log.query("PRAGMA synchronous=OFF")
        self.writer = Writer(self.log, self.snapshots, self._clock, self._hex)
        self.id = self.writer.node
        self.store = NodeStore(self.writer, partial(self._witness.arrived, self))

    def close(self):
        self.log.datastore.close()

    def _clock(self):
        self.now += 1
        return self.now

    def _hex(self, digits):
        return self._chance.randbytes(digits // 2).hex()

    @property
    def state(self):
        return self.writer.state

    def do(self, caller, *decisions):
        """Commit them as one group. Gives the last one's answer, or None if it was refused."""
        commands = [Command(caller, each) for each in decisions]
        self._witness.acknowledged(self.writer.process(commands))
        for command in commands:
            if command.error and not isinstance(command.error, HiveError):
                raise command.error
        return commands[-1].answer

    def recover(self):
        self.do(HIVE, partial(close_open_work, crashed=True))

    def decide_requests(self, most=None):
        for workspace, request in waiting_here(self.state)[:most]:
            decide = partial(decide_request, workspace_id=workspace, request_id=request.id)
            self.do(requester(request), decide)

    def erase(self, *, finish=True):
        """The eraser's steps, without its waiting."""
        tags = dict(self.state.local.erasing)
        for tag in tags:
            list(blank_in_place(self.log, self.log.read(tag=tag)))
        if tags and finish:
            self.snapshots.drop()
            assert empty_wal(self.log)
            self.do(HIVE, lambda tx: tx.emit(LOCAL, *(TextErased(*each) for each in tags.items())))

    def blanked_tags(self):
        """Erasure pads a row with spaces."""
        padded = "SELECT tag FROM stored_events WHERE substr(state, -1) = x'20'"
        return {tag for (tag,) in self.log.query(padded)}

    def snapshot(self):
        save_state(self.state, self.snapshots)

    def back_up(self):
        self.log.query("PRAGMA wal_checkpoint(TRUNCATE)")
        self._backup = self.home.log.read_bytes()

    def put_backup_in_place(self):
        """Only the log goes back, so a snapshot from after the backup stays."""
        self.home.log.write_bytes(self._backup)

    def stored_bytes(self):
        return b"".join(each.read_bytes() for each in self.home.path.iterdir() if each.is_file())


class Link:
    """One connection. `ends[i]` receives the frames in `flying[i]`."""

    def __init__(self, one, other, batch_events, witness):
        self.machines, self._witness = (one, other), witness
        self.ends = [
            Shipping(here.store, there.id, batch_events)
            for here, there in ((one, other), (other, one))
        ]
        self.flying = [[self.ends[1].opening()], [self.ends[0].opening()]]

    def send(self, side):
        if batch := self.ends[side].next_batch():
            self._witness.shipped(batch)
            self.flying[1 - side].append(batch)
        return bool(batch)

    def beat(self, side):
        self.flying[1 - side].append(self.ends[side].beat())

    def deliver(self, side, place=0):
        self.flying[1 - side] += self.ends[side].received(self.flying[side].pop(place))

    def drain(self, sides=(0, 1)):
        """Run without faults until those sides have nothing more to send."""
        for _ in range(1000):
            sent = [self.send(side) for side in sides]
            if not any(sent) and not any(self.flying):
                return
            for side in (0, 1):
                while self.flying[side]:
                    self.deliver(side)
        raise AssertionError("a link never falls quiet")

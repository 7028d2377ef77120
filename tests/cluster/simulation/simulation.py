"""Five nodes under random faults. A seed decides everything, so it replays a run exactly."""

import random
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from hive.domain.callers import USER
from hive.domain.cluster.homes import move_home
from hive.domain.cluster.outside import outside_commands, resubmit
from hive.domain.digest import fingerprint
from hive.domain.projects.decisions import create_workspace
from hive.errors import NotSaved
from tests.cluster.simulation import users
from tests.cluster.simulation.checks import Witness, check_healed
from tests.cluster.simulation.machines import Link, Machine
from tests.cluster.simulation.users import the_workspace

NODES, STEPS = 5, 100
_DAY = 86_400_000
_WEIGHTS = {
    "change_cards": 12,
    "use_chat": 10,
    "delete_chat": 2,
    "edit_files": 3,
    "run_agent": 1,
    "rename_node": 1,
    "exchange": 12,
    "trickle": 14,
    "partition": 2,
    "decide": 6,
    "erase": 3,
    "hand_over": 2,
    "force": 3,
    "resubmit": 4,
    "crash": 2,
    "back_up": 3,
    "restore": 3,
    "snapshot": 1,
    "skew": 2,
    "fill_disk": 1,
}


def simulate(seed, trace=lambda *step: None):
    """Raises if a check fails. Gives each node's fingerprint, and counts of what happened."""
    with TemporaryDirectory() as folder, ExitStack() as stack:
        try:
            return Simulation(seed, Path(folder), stack).run(trace)
        except Exception as error:
            error.add_note(f"Replay it: python -m tests.cluster.simulation --trace {seed}")
            raise


class Simulation:
    def __init__(self, seed, folder, stack):
        self.chance, self.witness = random.Random(seed), Witness()
        self.links, self.cut, self.machines = {}, set(), []
        self.deleted_again = set()
        for number in range(NODES):
            self.machines.append(Machine(folder / str(number), self.chance, self.witness))
            stack.callback(self.machines[-1].close)

    def run(self, trace):
        chance, machines = self.chance, self.machines
        machines[0].do(USER, partial(create_workspace, path="/work", is_repository=True))
        for machine in machines[1:]:
            self._link(machines[0], machine).drain()
        for machine in machines:
            machine.back_up()
        # Each seed has its own mix, so some go deep into what an even mix would only touch.
        weights = [each * chance.choice((0.1, 1, 1, 3)) for each in _WEIGHTS.values()]
        for name in chance.choices(list(_WEIGHTS), weights, k=STEPS):
            machine = chance.choice(machines)
            trace(name, machine.id, machine.state.position)
            if command := getattr(users, name, None):
                machine.do(USER, *[partial(command, chance)] * chance.choice((1, 1, 2)))
            else:
                getattr(self, name)(machine)
        self._heal()
        if self._delete_again():
            self._heal()
        check_healed(machines, self.witness)
        return [fingerprint(each.state) for each in machines], self._counts()

    def _counts(self):
        state = self.machines[0].state
        counts = Counter(each[-1].event.kind for each in self.witness.commands.values())
        counts["events"] = sum(map(len, self.witness.commands.values()))
        counts["outside"] = state.outside(the_workspace(state).id)
        counts["lost in a restore"] = len(self.witness.lost)
        counts["deleted again"] = len(self.deleted_again)
        return counts

    def _link(self, one, other):
        pair = tuple(sorted((one.id, other.id)))
        if pair not in self.links:
            self.links[pair] = Link(one, other, self.chance.choice((1, 3, 8, 50)), self.witness)
        return self.links[pair]

    def _some_link(self, machine):
        side = machine.id in self.cut
        near = [e for e in self.machines if e is not machine and (e.id in self.cut) == side]
        return self._link(machine, self.chance.choice(near)) if near else None

    def _unlink(self, broken):
        self.links = {pair: link for pair, link in self.links.items() if not broken(*pair)}

    def exchange(self, machine):
        if link := self._some_link(machine):
            link.drain(self.chance.choice(((0,), (1,), (0, 1))))

    def trickle(self, machine):
        chance = self.chance
        if link := self._some_link(machine):
            for _ in range(chance.randrange(16)):
                side, fate = chance.randrange(2), chance.random()
                flying = link.flying[side]
                if fate < 0.07:
                    link.beat(side)
                elif fate < 0.35 or not flying:
                    link.send(1 - side)
                elif fate < 0.42:
                    flying.pop(chance.randrange(len(flying)))
                elif fate < 0.5:
                    flying.append(chance.choice(flying))
                else:
                    link.deliver(side, chance.randrange(len(flying)) if fate < 0.6 else 0)

    def partition(self, _):
        self.cut = {each.id for each in self.chance.sample(self.machines, self.chance.randrange(3))}
        self._unlink(lambda one, other: (one in self.cut) != (other in self.cut))

    def _a_home(self):
        """After a forced adoption several nodes take themselves for it; in a hand-over, none."""
        return self.chance.choice([e for e in self.machines if e.state.hosted()] or self.machines)

    def decide(self, _):
        self._a_home().decide_requests(self.chance.choice((1, None)))

    def erase(self, machine):
        machine.erase(finish=self.chance.random() < 0.8)

    def hand_over(self, machine):
        if (home := self._a_home()).state.hosted():
            self._move(home, machine)

    def force(self, machine):
        self._move(machine, machine)
        machine.do(USER, partial(users.change_cards, self.chance))

    def _move(self, on, to):
        on.do(USER, lambda tx: move_home(tx, the_workspace(tx.state), to.id, f"/{to.id}/work"))

    def resubmit(self, machine):
        workspace = the_workspace(machine.state)
        if machine.state.outside(workspace.id):
            commands = outside_commands(machine.state, workspace.id, machine.log.read())
            machine.do(USER, lambda tx: resubmit(tx, workspace, commands))

    def crash(self, machine, *, restore=False):
        self._unlink(lambda *pair: machine.id in pair)
        machine.close()
        if restore:
            machine.put_backup_in_place()
        machine.start()
        if restore:
            self.witness.restored(self.machines)
        if self.chance.random() < 0.5:
            self.exchange(machine)
        machine.recover()

    def back_up(self, machine):
        machine.back_up()

    def restore(self, machine):
        self.crash(machine, restore=True)

    def snapshot(self, machine):
        machine.snapshot()

    def skew(self, machine):
        machine.now += self.chance.randint(-_DAY, _DAY)

    def fill_disk(self, machine):
        """Neither a command nor a batch can be saved, and that ends the link."""
        machine.log.query("PRAGMA query_only=ON")
        machine.do(USER, partial(users.change_cards, self.chance))
        try:
            self.exchange(machine)
        except NotSaved:
            self._unlink(lambda *pair: machine.id in pair)
        machine.log.query("PRAGMA query_only=OFF")

    def _delete_again(self):
        """A restore can lose a deletion whose blanked events have travelled ahead of it.

        Nodes then differ in that text until the user deletes it again.
        """
        if self.witness.lost_a_deletion():
            for machine in self.machines:
                for subject in sorted(machine.blanked_tags() - users.deleted(machine.state)):
                    self.deleted_again.add(subject)
                    machine.do(USER, partial(users.delete, subject=subject))
        return self.deleted_again

    def _heal(self):
        """Only a random tree of links comes back, so most events must pass through relays."""
        order = self.chance.sample(self.machines, NODES)
        tree = [self._link(order[n], self.chance.choice(order[:n])) for n in range(1, NODES)]
        for link in tree:
            link.drain()
            link.beat(0)
            link.beat(1)
        for _ in range(30):
            before = [each.state.position for each in order]
            for link in (*reversed(tree), *tree):
                link.drain()
            for machine in order:
                machine.decide_requests()
                machine.erase()
            if before == [each.state.position for each in order]:
                return
        raise AssertionError("the cluster never falls quiet")

"""Nodes with dictionaries for disks, folding each other's events in any causal order."""

import secrets
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hive.domain.callers import HIVE
from hive.domain.conversations.folders import FolderCreated, FolderDeleted, FolderPlaced
from hive.domain.digest import digest
from hive.domain.manifests.changes import edits_of, record_edits, settled, steps
from hive.domain.manifests.events import FolderChanged
from hive.domain.manifests.layout import layout
from hive.domain.manifests.model import FOLDER, Content
from hive.domain.manifests.paths import is_inside, local_name, parents
from hive.domain.state import State
from hive.domain.subjects import LOCAL
from hive.domain.transaction import Transaction
from hive.log.blobs import blob_name
from hive.log.erasure import blanked

F = "f-1"


def text(said, executable=False):
    return Content(blob_name(said.encode()), executable)


class Node:
    def __init__(self, name):
        self.name, self.state, self.log = name, State(), {}
        self.state.local.node = name
        self.disk, self.base = {}, {}

    def decide(self, decide):
        tx = Transaction(self.state, HIVE, 0, secrets.token_hex, self.name, "run")
        result = decide(tx)
        self.log |= {each.id: each for each in tx.records if each.subject != LOCAL}
        return result

    def hear(self, other):
        for record in other.log.values():
            if record.id not in self.log:
                self.state.evolve(replace(record, position=self.state.position + 1))
                self.log[record.id] = record

    def put(self, path, content):
        """None deletes it."""
        self.disk = {at: x for at, x in self.disk.items() if path not in (at, *parents(at))}
        if content:
            self.disk |= dict.fromkeys(parents(path), FOLDER) | {path: content}

    def record(self, unknown=()):
        edits = edits_of(self.base, self.disk, unknown)
        self.base = self.decide(lambda tx: record_edits(tx, F, self.base, edits))

    def update(self, unfetched=()):
        shown, taken = layout(self.state.manifests[F].versions), []
        for step in steps(self.base, shown):
            folder = step.path.rpartition("/")[0]
            holds_more = any(step.path in parents(at) for at in self.disk)
            fits = self.disk.get(step.path) == step.before and not holds_more
            if (
                fits
                and step.after not in unfetched
                and (not folder or self.disk.get(folder) == FOLDER)
            ):
                self.put(step.path, step.after)
                taken.append(step)
        self.base = settled(self.base, shown, taken)


def cluster(count, origin="named", **files):
    nodes = [Node(f"n-{number}") for number in range(count)]
    nodes[0].decide(lambda tx: tx.emit(F, FolderCreated(origin, "trip")))
    for name, said in files.items():
        nodes[0].put(name, text(said))
    for node in nodes:
        node.hear(nodes[0])
    converge(nodes)
    return nodes


def converge(nodes):
    for node in nodes:
        node.record()
    for node in nodes:
        for other in nodes:
            node.hear(other)
        node.update()
    assert all(node.disk == nodes[0].disk for node in nodes)
    assert len({digest(node.state) for node in nodes}) == 1
    return nodes[0].disk


def test_two_edits_keep_both_and_the_same_edit_is_no_conflict():
    a, b = nodes = cluster(2, **{"plan.md": "0", "same": "0"})
    for node in nodes:
        node.put("plan.md", text(node.name))
        node.put("same", text("1"))
    copy = f"plan.conflict-{text(a.name).blob[:8]}.md"
    assert converge(nodes) == {"plan.md": text(b.name), copy: text(a.name), "same": text("1")}
    a.put("plan.md", text("merged"))
    assert converge(nodes)[copy] == text(a.name)
    b.put(copy, None)
    assert converge(nodes) == {"plan.md": text("merged"), "same": text("1")}


def test_a_conflicts_copy_stays_where_it_is_when_the_other_is_deleted():
    a, b = nodes = cluster(2)
    for node in nodes:
        node.put("x", text(node.name))
    [copy] = converge(nodes).keys() - {"x"}
    b.put("x", None)
    assert converge(nodes) == {copy: text(a.name)}


def test_an_edit_beats_the_deletion_of_its_file_and_its_folder():
    a, b = nodes = cluster(2, **{"d/x": "0", "d/y": "0"})
    a.put("d", None)
    b.put("d/x", text("1", executable=True))
    assert converge(nodes) == {"d": FOLDER, "d/x": text("1", executable=True)}


def test_a_folder_keeps_the_path_that_a_file_took_meanwhile():
    a, b = nodes = cluster(2)
    a.put("x", text("file"))
    b.put("x/y", text("inner"))
    assert converge(nodes).keys() == {"x", "x/y", f"x.conflict-{text('file').blob[:8]}"}


def test_what_has_not_arrived_or_cannot_be_read_is_not_deleted():
    a, b = nodes = cluster(2, **{"old": "0", "d/x": "0"})
    a.put("new", text("1"))
    a.put("old", text("1"))
    a.record()
    b.hear(a)
    b.update(unfetched=[text("1")])
    del b.disk["d/x"]
    b.record(unknown={"d"})
    assert b.log == a.log
    b.disk["d/x"] = text("0")
    assert converge(nodes) == {"new": text("1"), "old": text("1"), "d": FOLDER, "d/x": text("0")}


def test_a_lost_base_records_nothing_anew():
    a, b = cluster(2, x="0")
    b.base = {}
    b.record()
    assert b.log == a.log and b.base == a.base


def test_an_erased_edit_is_no_deletion_on_a_node_that_has_not_heard_of_the_erasure():
    a, b = cluster(2, x="0")
    b.put("x", text("1"))
    b.record()
    b.log = {id: blanked(each) for id, each in b.log.items()}
    a.hear(b)
    a.update()
    assert a.disk == {"x": text("0")}


def test_many_changes_go_in_several_events():
    a, _ = nodes = cluster(2)
    a.disk = {str(number): text(str(number)) for number in range(1100)}
    a.record()
    assert sum(isinstance(each.event, FolderChanged) for each in a.log.values()) == 2
    a.disk = {}
    assert converge(nodes) == {}


PATHS = st.sampled_from(["a", "b.md", "a/x", "a/y", "d/e/f"])
ACTIONS = st.tuples(
    st.sampled_from(["write", "write", "delete", "record", "hear", "update", "resolve"]),
    st.integers(0, 2),
    st.integers(0, 2),
    PATHS,
)


@settings(max_examples=150)
@given(st.lists(ACTIONS, min_size=10, max_size=60))
def test_nodes_converge_and_lose_only_what_somebody_saw_and_replaced(actions):
    nodes, kept = cluster(3), set()
    for number, (action, at, other, path) in enumerate(actions):
        node = nodes[at]
        if action == "resolve":
            path = next((each for each in node.disk if "conflict" in each), path)
        if action in ("write", "delete", "resolve"):
            before = set(node.disk.values())
            writes = action == "write" or (action == "resolve" and other)
            node.put(path, text(str(number)) if writes else None)
            kept = (kept - (before - set(node.disk.values()))) | (set(node.disk.values()) - before)
        elif action == "hear":
            node.record()
            node.hear(nodes[other])
        else:
            getattr(node, action)()
    disk = converge(nodes)
    assert kept - {FOLDER} <= set(disk.values())
    sizes = [len(node.log) for node in nodes]
    assert converge(nodes) == disk and sizes == [len(node.log) for node in nodes]


@pytest.mark.parametrize(
    "path", ["../x", "/etc/x", "a/../../x", "", "a//b", "./a", "a\0", "x" * 256]
)
def test_a_path_that_leaves_its_folder_does_not_fold(path):
    [node] = cluster(1, x="0")
    entries = [{"path": each, "blob": None, "executable": False} for each in ("fine", path)]
    before = digest(node.state)
    with pytest.raises(ValueError, match="stay in its folder"):
        node.decide(lambda tx: tx.emit(F, FolderChanged(9, entries, [*node.base["x"].versions])))
    assert digest(node.state) == before


def test_an_excluded_path_from_another_node_is_not_written():
    [node] = cluster(1)
    paths = (".GIT/config", "node_modules/x", "build")
    entries = [{"path": each, "blob": text("").blob, "executable": False} for each in paths]
    node.decide(lambda tx: tx.emit(F, FolderChanged(1, entries, [])))
    assert layout(node.state.manifests[F].versions).keys() == {"build"}


@given(st.text())
def test_any_name_gives_one_plain_part_of_a_path(name):
    assert not (plain := local_name(name)) or (is_inside(plain) and "/" not in plain)


@pytest.mark.parametrize(("origin", "leaving"), [("external", {}), ("named", {F: "/here"})])
def test_a_deletion_elsewhere_spares_a_folder_that_was_chosen_by_hand(origin, leaving):
    a, b, c = cluster(3, origin, x="0")
    for node in (a, c):
        node.decide(lambda tx: tx.emit(LOCAL, FolderPlaced(F, "/here")))
    a.put("late", text("1"))
    a.record()
    b.decide(lambda tx: tx.emit(F, FolderDeleted()))
    for node, other in ((b, a), (a, b), (c, a)):
        node.hear(other)
        assert node.state.manifests == {} and F in node.state.local.erasing
    assert (a.state.local.leaving, c.state.local.leaving) == (leaving, {F: "/here"})

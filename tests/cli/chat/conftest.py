from contextlib import closing

import pytest

from tests.support.daemon import Daemon
from tests.support.terminal import Terminal

SCENARIO = r"""
[[turn]]
match = "^explain"
steps = [
  {think = "private musing", pace = 0.001},
  {run = "echo tool-output"},
  {pace = 0.001, say = "# Plan\n\nIt is **done**.\n\n```python\ndef f(): pass\n```\nThe end."},
]
[[turn]]
match = "^hold (?P<gate>\\S+)"
steps = [
  {say = "Holding."},
  {run = 'until test -e "$HOME/$gate"; do sleep 0.02; done'},
  {say = "Released $gate."},
]
[[turn]]
match = "^drip"
steps = [{say = "First second", pace = 600}]
[[turn]]
match = "^run"
steps = [{run = "echo one-ran\n# the second line", approve = true}, {say = "Result: $output"}]
[[turn]]
match = "^ask"
steps = [
  {ask = "Which colour?", options = ["Red", "Green"]},
  {say = "Colour: $answer."},
  {ask = "Which toppings?", options = ["Ham", "Egg", "Kale"], multiple = true},
  {say = "Toppings: $answer."},
]
[[turn]]
match = "^fail"
steps = [{say = "Half."}, {fail = "It broke."}]
[[turn]]
steps = [{say = "Echo: $prompt"}]
"""


class Node(Daemon):
    def release(self, gate):
        (self.root / "home" / gate).touch()

    def view(self, chat):
        return self.api.get(f"/chats/{chat}").json()

    def prompts(self, chat):
        return [(turn["prompt"], turn["outcome"]) for turn in self.view(chat)["turns"]]


def started(root):
    node = Node(root)
    node.hive("settings", "set", "chat.provider", "script")
    node.api = node.http()
    node.api.patch("/settings/chat.model", json={"value": str(node.scenario(SCENARIO))})
    return closing(node)


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    """One daemon for a whole module, whose new chats play SCENARIO."""
    with started(tmp_path_factory.mktemp("chat")) as made:
        yield made


@pytest.fixture
def chat(node):
    return node.api.post("/chats", json={"title": "Test chat"}).json()["id"]


@pytest.fixture
def terminal(node):
    opened = []

    def open_terminal(*arguments, **options):
        opened.append(Terminal(node, *arguments, **options))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.process.kill()
        each.close()

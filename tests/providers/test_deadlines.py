"""Waits too long to sit through with a real CLI, on a stand-in for its pipes and a mock clock."""

import math
from contextlib import asynccontextmanager

import pytest
import trio

from hive.plugin import Answer, Asked, Ended, Failure, JsonRpc, Launch, Prompt
from hive_acp.session import Session
from hive_codex.thread import Thread


class Peer:
    """Answers each call from `results`, or leaves it waiting."""

    def __init__(self, results):
        self.results, self.called = results, []
        self._to_hive, self._for_hive = trio.open_memory_channel(math.inf)
        self.inputs, self.given = trio.open_memory_channel(math.inf)
        self.updates = []

    async def send(self, message):
        self.called.append(method := message.get("method"))
        if method in self.results:
            self._to_hive.send_nowait({"id": message["id"], "result": self.results[method]})

    async def receive(self):
        return await self._for_hive.receive()

    async def emit(self, update):
        self.updates.append(update)

    def tell(self, method, id=None, **params):
        self._to_hive.send_nowait({"method": method, "id": id, "params": params})


class Plain(Session):
    async def open(self):
        return {}


@asynccontextmanager
async def prompted(peer, run, *arguments):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(run, *arguments, peer.given)
        peer.inputs.send_nowait(Prompt("Hello"))
        await trio.sleep(1)
        yield
        nursery.cancel_scope.cancel()


async def test_a_silent_acp_agent_fails_but_not_while_the_user_decides(autojump_clock):
    peer = Peer({"initialize": {}})
    with pytest.RaisesGroup(pytest.RaisesExc(Failure, match="10 minutes"), flatten_subgroups=True):
        async with prompted(peer, Plain(JsonRpc(peer), Launch("/", {}), peer.emit).run):
            peer.tell("session/request_permission", id=0, toolCall={"title": "bash"}, options=[])
            await trio.sleep(3600)
            assert isinstance(peer.updates[-1], Asked)
            peer.inputs.send_nowait(Answer("0", allowed=True))
            answered = trio.current_time()
            await trio.sleep(3600)
    assert trio.current_time() - answered == pytest.approx(600)


async def test_codex_is_stopped_after_a_minute_of_retries(autojump_clock):
    opened = {"thread/start": {"thread": {"id": "T"}}, "turn/start": {"turn": {"id": "U"}}}
    peer = Peer({"initialize": {}, "skills/list": {"data": []}} | opened)
    retry = {"threadId": "T", "willRetry": True, "error": {"message": "No route"}}
    async with prompted(peer, Thread(JsonRpc(peer), Launch("/", {}), peer.emit).run, {}):
        for _ in range(3):
            assert "turn/interrupt" not in peer.called
            peer.tell("error", **retry)
            await trio.sleep(40)
        assert "turn/interrupt" in peer.called
        peer.tell("turn/completed", threadId="T", turn={"status": "interrupted"})
        await trio.sleep(1)
    assert peer.updates[-1] == Ended("failed", "No route")

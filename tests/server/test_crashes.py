"""`kill -9` under concurrent writes."""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import psutil
import pytest

from hive.home import read_token
from hive_cli.daemon_control import start_daemon
from tests.support.daemon import eventually

WRITERS = 4


def write_until(stopping, daemon, name, acknowledged):
    """Each write is sent again, under its key, until it is answered."""
    token = read_token(daemon.home.workspace_token)
    with httpx.Client(trust_env=False, verify=False, timeout=60) as client:
        for number in count():
            text = f"{name}-{number}"
            headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": text}
            body = {"comment": text, "labels": [text], "reply": "short"}

            def answered(headers=headers, body=body):
                try:
                    found = daemon.discovery
                    return found and client.patch(
                        f"{found['url']}/v1/tasks/1", json=body, headers=headers
                    )
                except httpx.TransportError:
                    return None

            reply = eventually(answered, 120)
            assert reply.json()["changes"] == [f"Labels: {text}", "Commented"]
            acknowledged.append(text)
            if stopping.is_set():
                return


@pytest.mark.parametrize("kills", [4, pytest.param(50, marks=pytest.mark.full)])
def test_no_acknowledged_write_is_lost_or_doubled(repo, monkeypatch, kills):
    repo.hive("tasks", "add", "Busy")
    monkeypatch.setattr(os, "environ", repo.env | {"HIVE_WARM": "0"})
    stopping, acknowledged, chance = threading.Event(), [], random.Random(kills)
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [
            pool.submit(write_until, stopping, repo, n, acknowledged) for n in range(WRITERS)
        ]
        try:
            for _ in range(kills):
                enough = len(acknowledged) + chance.randint(1, 20)
                eventually(lambda enough=enough: len(acknowledged) >= enough)
                time.sleep(chance.random() / 100)
                repo.kill()
                start_daemon(repo.home)
        finally:
            stopping.set()
    for writer in writers:
        writer.result()

    card = repo.json("tasks", "show", 1)
    comments = [each["text"] for each in card["comments"]]
    assert sorted(comments) == sorted(acknowledged)
    labelled = [each["what"].removeprefix("Labels: ") for each in card["history"][1:]]
    assert labelled == comments, "a command's events commit together"
    assert repo.json("log", "verify")["ok"]


def test_a_key_outlives_a_crash_and_the_next_command_starts_the_daemon(repo):
    def add(title):
        return repo.http().post("/tasks", json={"title": title}, headers={"Idempotency-Key": "k"})

    first = add("Once").json()
    repo.kill()

    assert repo.home.discovery.exists()
    assert repo.hive("tasks", "add", "Next") == "2"
    assert add("Once").json() == first
    assert add("Another").status_code == 409
    assert len(repo.json("tasks", "list")) == 2


def test_a_command_whose_daemon_dies_under_it_starts_another_and_writes_once(repo):
    psutil.Process(repo.discovery["pid"]).suspend()
    try:
        adding = repo.spawn("tasks", "add", "Once", env={"HIVE_WARM": "0"})
        eventually(psutil.Process(adding.pid).net_connections)
    finally:
        repo.kill()

    assert adding.communicate() == ("1\n", "")
    assert len(repo.json("tasks", "list")) == 1

import socket

import pytest

from tests.support.postgresql import PostgreSQL


@pytest.fixture(scope="module")
def server():
    started = PostgreSQL()
    yield started
    started.close()


@pytest.fixture
def database(server):
    return server.new_database()


@pytest.fixture
def deaf_address():
    """A port that the test holds, and that refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def fleet(nodes, server, database):
    """`fleet(3)` gives real daemons that know each other only through the hub."""

    def make(count):
        made = nodes(count, joined=False)
        for number, node in enumerate(made):
            node.hive("cluster", "join", server.url(database), "--name", f"n{number}")
        return made

    return make

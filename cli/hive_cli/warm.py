"""The warm process: keeps the commands loaded, and forks workers that run them for the launcher.

A worker takes one command at a time and is used again afterwards, which saves the fork, its
page faults and a new connection to the daemon. The process ends when the daemon closes its stdin.
"""

import gc
import os
import selectors
import signal
import socket
import sys
from contextlib import suppress

from hive_cli.app import preload
from hive_cli.launcher import SOCKET_NAME, build
from hive_cli.warm_worker import work

_MOST_IDLE_WORKERS = 4


def serve(home: str) -> None:
    own_build = build()
    preload()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = _listen(home)
    idle: list[socket.socket] = []
    with selectors.PollSelector() as selector:
        selector.register(sys.stdin, selectors.EVENT_READ)
        selector.register(listener, selectors.EVENT_READ)
        while True:
            # Workers first, so that one which has just finished takes the next command.
            ready = sorted(
                (key.fileobj for key, _ in selector.select()), key=lambda x: x is listener
            )
            for source in ready:
                if source is listener:
                    _dispatch(listener, idle, selector, own_build)
                elif isinstance(source, socket.socket):
                    _hear_from(source, idle, selector)
                else:
                    return


def _listen(home: str) -> socket.socket:
    os.chdir(home)
    with suppress(FileNotFoundError):
        os.unlink(SOCKET_NAME)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(SOCKET_NAME)
    os.chmod(SOCKET_NAME, 0o600)
    listener.listen(256)
    os.chdir("/")
    return listener


def _dispatch(
    listener: socket.socket,
    idle: list[socket.socket],
    selector: selectors.BaseSelector,
    own_build: str,
) -> None:
    # If anything fails, closing the connection makes the launcher run the command in place.
    with suppress(OSError), listener.accept()[0] as client:
        if idle:
            worker = idle.pop()
        else:
            worker, channel = socket.socketpair()
            if os.fork() == 0:
                for inherited in (
                    client,
                    worker,
                    *(key.fileobj for key in selector.get_map().values()),
                ):
                    if isinstance(inherited, socket.socket):
                        inherited.close()
                work(channel, own_build)
            channel.close()
            selector.register(worker, selectors.EVENT_READ)
        socket.send_fds(worker, [b"."], [client.fileno()])


def _hear_from(
    worker: socket.socket, idle: list[socket.socket], selector: selectors.BaseSelector
) -> None:
    with suppress(OSError):
        if worker.recv(1) and len(idle) < _MOST_IDLE_WORKERS:
            idle.append(worker)
            return
    if worker in idle:
        idle.remove(worker)
    selector.unregister(worker)
    worker.close()


if __name__ == "__main__":
    serve(sys.argv[1])

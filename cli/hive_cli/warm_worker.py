"""Runs commands with a launcher's arguments, environment, folder and standard streams."""

import fcntl
import marshal
import os
import signal
import socket
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from hive_cli.app import run
from hive_cli.invocation import NeedsOwnProcess
from hive_cli.launcher import ACCEPTED, EXITED, IN_PLACE

_INTERRUPTED = 130


def work(channel: socket.socket, own_build: str) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGIO, signal.SIG_IGN)
        while descriptors := socket.recv_fds(channel, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as client:
                answer = _serve(client, own_build)
                # An interrupt can leave anything half done, so that worker is not used again.
                if reusable := answer != EXITED + bytes([_INTERRUPTED]):
                    with suppress(OSError):
                        channel.send(b".")
                client.sendall(answer)
            if not reusable:
                break
    except (OSError, EOFError, KeyboardInterrupt):
        pass  # The launcher left.
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _serve(client: socket.socket, own_build: str) -> bytes:
    size, streams, _, _ = socket.recv_fds(client, 4, 3)
    build, arguments, environment, folder = marshal.loads(
        client.recv(int.from_bytes(size), socket.MSG_WAITALL)
    )
    with _standard_streams(streams):
        if build != own_build or len(streams) != 3:
            return IN_PLACE
        _adopt(environment)
        os.chdir(folder)
        try:
            with _following(client):
                client.sendall(ACCEPTED)
                return EXITED + bytes([run(arguments, warm=True) % 256])
        except NeedsOwnProcess:
            return IN_PLACE
        except KeyboardInterrupt:
            return EXITED + bytes([_INTERRUPTED])
        finally:
            os.chdir("/")


_environment: dict[bytes, bytes] = {}


def _adopt(environment: dict[bytes, bytes]) -> None:
    if environment != _environment:
        os.environb.clear()
        os.environb.update({name: value for name, value in environment.items() if name})
        time.tzset()
        _environment.clear()
        _environment.update(environment)


@contextmanager
def _standard_streams(streams: list[int]) -> Iterator[None]:
    """Letting go afterwards matters: a reader of the caller's pipe waits for every writer."""
    kept = [os.dup(number) for number in range(3)]
    _install(streams)
    sys.stdin = open(0, closefd=False, encoding="utf-8")  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False, encoding="utf-8")  # noqa: SIM115
    sys.stderr = open(2, "w", closefd=False, encoding="utf-8", errors="backslashreplace")  # noqa: SIM115
    try:
        yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.close()
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        _install(kept)


def _install(descriptors: list[int]) -> None:
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)


@contextmanager
def _following(client: socket.socket) -> Iterator[None]:
    """A byte from the launcher is its Ctrl-C. If it hangs up, a signal has killed it."""

    def heard(*_: object) -> None:
        with suppress(BlockingIOError):
            if client.recv(16, socket.MSG_DONTWAIT):
                raise KeyboardInterrupt
            os._exit(0)

    signal.signal(signal.SIGIO, heard)
    fcntl.fcntl(client, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(client, fcntl.F_SETFL, os.O_ASYNC)
    try:
        heard()
        yield
    finally:
        signal.signal(signal.SIGIO, signal.SIG_IGN)

"""Machines that are network namespaces, with loopback alone, and a switch that can part them.

It needs `tests/isolated --root`. No namespace has a route anywhere, so an agent CLI in one reaches
nothing but that namespace's own ports. The switch copies bytes between their sockets.
"""

import ctypes
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests.support.daemon import Daemon
from tests.support.real_clis import require_isolation

_CLONE_NEWNET = 0x40000000


def _enter_new_namespace():
    require_isolation()
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


class Machine(Daemon):
    """A namespace belongs to a thread, and so do the sockets and processes that it makes."""

    def __init__(self, root):
        super().__init__(root)
        self._thread = ThreadPoolExecutor(1)
        self._thread.submit(_enter_new_namespace).result()

    def inside(self, function, *arguments, **options):
        return self._thread.submit(function, *arguments, **options).result()

    def run(self, *arguments, **options):
        return self.inside(super().run, *arguments, **options)

    def spawn(self, *arguments, **options):
        return self.inside(super().spawn, *arguments, **options)

    def close(self):
        try:
            super().close()
        finally:
            self._thread.shutdown()


class Switch:
    def __init__(self):
        self._cut_off = set()
        self._sockets = []

    def publish(self, machine, port, others):
        """Make a machine's port reachable, under the same number, in the others."""
        for other in others:
            self._sockets.append(
                listener := other.inside(socket.create_server, ("127.0.0.1", port))
            )
            _in_background(self._accept, listener, other, machine, port)

    def cut_off(self, machine):
        """Its traffic vanishes, with no reset and no end of file, as when a cable is pulled."""
        self._cut_off.add(machine)

    def heal(self):
        self._cut_off.clear()

    def close(self):
        for each in self._sockets:
            _hang_up(each)
            each.close()

    def _accept(self, listener, source, target, port):
        with suppress(OSError):
            while True:
                self._sockets.append(near := listener.accept()[0])
                _in_background(self._connect, near, {source, target}, target, port)

    def _connect(self, near, ends, target, port):
        try:
            if ends & self._cut_off:
                raise ConnectionError
            self._sockets.append(far := target.inside(socket.socket))
            far.connect(("127.0.0.1", port))
        except (OSError, RuntimeError):
            _hang_up(near)
        else:
            _in_background(self._copy, near, far, ends)
            self._copy(far, near, ends)

    def _copy(self, source, sink, ends):
        with suppress(OSError):
            while (data := source.recv(65536)) and not ends & self._cut_off:
                sink.sendall(data)
        if not ends & self._cut_off:
            _hang_up(sink)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()

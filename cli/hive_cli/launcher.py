"""`hive`: hands its arguments to a warm process if one answers, else runs the command in place.

Importing the commands takes twenty times as long as running one, so this file imports only
what the interpreter has built in. Even `socket` and `signal` would cost a third of a command.
"""

import _socket
import gc
import marshal
import os
import sys

from hive import __version__
from hive.location import home_path

SOCKET_NAME = "warm.sock"
ACCEPTED, IN_PLACE, EXITED = b"a", b"p", b"x"


def build() -> str:
    """Differs between installations, and after an upgrade of one."""
    return f"{__version__} {__file__} {os.stat(__file__).st_mtime_ns} {sys.prefix}"


def main() -> None:
    code = None
    if os.environ.get("HIVE_WARM") != "0" and (connection := _hand_over()):
        code = _wait(connection)
        connection.close()
    if code is not None:
        os._exit(code)
    # Modules are never garbage. Searching them as they load, and at exit, is a third of the time.
    gc.disable()
    try:
        from hive_cli.app import run
    except KeyboardInterrupt:
        sys.exit(130)
    gc.freeze()
    gc.enable()
    sys.exit(run(sys.argv[1:]))


def _hand_over() -> _socket.socket | None:
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        folder, home = os.getcwd(), home_path()
        if os.stat(f"{home}/{SOCKET_NAME}").st_uid != os.geteuid() or connection.fileno() < 3:
            return None
        # A socket's path may have only about 100 bytes, and HIVE_HOME can be longer.
        os.chdir(home)
        try:
            connection.connect(SOCKET_NAME)
        finally:
            os.chdir(folder)
        request = marshal.dumps((build(), sys.argv[1:], dict(os.environb), folder))
        standard = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
        rights = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, standard)]
        connection.sendmsg([len(request).to_bytes(4)], rights)
        connection.sendall(request)
    except OSError:
        return None
    return connection


def _wait(connection: _socket.socket) -> int | None:
    """The exit code, or None if the command has not run. Dying ends the command too."""
    answer = b""
    while True:
        try:
            if not (more := connection.recv(4)):
                break
            answer += more
            if answer[1:2] == EXITED and len(answer) == 3:
                return answer[2]
            if answer.endswith(IN_PLACE):
                return None
        except KeyboardInterrupt:
            if not answer:
                return 130
            connection.send(b"!")
        except OSError:
            break
    if not answer:
        return None
    os.write(2, b"hive: the warm process died, so the command may or may not have taken effect.\n")
    return 1

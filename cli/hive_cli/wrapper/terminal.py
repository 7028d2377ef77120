"""A terminal of its own for a command whose output goes to one."""

import fcntl
import os
import signal
import termios
import threading
from contextlib import suppress

from hive_cli.wrapper.output import write_all

_INPUT, _OUTPUT, _LOCAL, _KEYS = 0, 1, 3, 6


def in_foreground(descriptor: int) -> bool:
    try:
        return os.tcgetpgrp(descriptor) == os.getpgrp()
    except OSError:
        return False


class Terminal:
    """With `interactive`, it is also the command's stdin and controlling terminal.

    Pagers, editors and password prompts need that. Keys are then relayed to it.
    """

    def __init__(self, real: int, *, interactive: bool) -> None:
        self.interactive = interactive
        self._real = real
        self._modes = termios.tcgetattr(real)
        self.master, self.slave = os.openpty()
        self._control = os.dup(self.master)  # The pump closes `master` when it is done.
        modes = termios.tcgetattr(real)
        if not interactive:
            modes[_OUTPUT] &= ~termios.OPOST  # The real terminal does that, once.
        termios.tcsetattr(self.slave, termios.TCSANOW, modes)
        self.resize()

    def adopt(self) -> None:
        """In the command's process."""
        if self.interactive:
            os.setsid()
            fcntl.ioctl(self.slave, termios.TIOCSCTTY, 0)
            os.dup2(self.slave, 0)

    def resize(self) -> None:
        with suppress(termios.error):
            termios.tcsetwinsize(self._control, termios.tcgetwinsize(self._real))

    def relay_keys(self) -> None:
        if self.interactive:
            self._take()
            threading.Thread(target=self._relay, daemon=True).start()

    def press(self, number: int) -> bool:
        """Type the key of a signal. Gives whether it is one to the command, not just a key."""
        key = {signal.SIGINT: termios.VINTR, signal.SIGQUIT: termios.VQUIT}[signal.Signals(number)]
        with suppress(OSError, termios.error):
            modes = termios.tcgetattr(self._control)
            os.write(self._control, modes[_KEYS][key])
            return bool(modes[_LOCAL] & termios.ISIG)
        return True

    def suspend(self) -> None:
        """Ctrl+Z, which a process group in a session of its own would not heed."""
        self._signal_foreground(signal.SIGSTOP)
        self.restore()
        os.kill(os.getpid(), signal.SIGSTOP)
        self._take()
        self.resize()
        self._signal_foreground(signal.SIGCONT)

    def restore(self) -> None:
        if self.interactive and in_foreground(self._real):
            with suppress(termios.error):
                termios.tcsetattr(self._real, termios.TCSADRAIN, self._modes)

    def _signal_foreground(self, number: int) -> None:
        with suppress(OSError):
            if (group := os.tcgetpgrp(self._control)) > 0:
                os.killpg(group, number)

    def _take(self) -> None:
        """Raw, but for the signal keys: a script that runs us must get Ctrl+C too."""
        with suppress(termios.error):
            modes = termios.tcgetattr(self._real)
            modes[_INPUT] &= ~(termios.ICRNL | termios.INLCR | termios.IGNCR | termios.IXON)
            modes[_OUTPUT] &= ~termios.OPOST
            modes[_LOCAL] &= ~(termios.ICANON | termios.ECHO | termios.IEXTEN)
            modes[_KEYS][termios.VMIN], modes[_KEYS][termios.VTIME] = 1, 0
            termios.tcsetattr(self._real, termios.TCSADRAIN, modes)

    def _relay(self) -> None:
        with suppress(OSError):
            while keys := os.read(0, 4096):
                write_all(self._control, keys)

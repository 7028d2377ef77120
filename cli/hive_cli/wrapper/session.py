"""Running the command behind the step filter, with its signals and exit code kept."""

import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence

from hive_cli.wrapper.child import become, complain, kill_tree
from hive_cli.wrapper.output import Pump
from hive_cli.wrapper.steps import Fields
from hive_cli.wrapper.terminal import Terminal, in_foreground

SECONDS_TO_STOP = 5

_KEYS = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_KEYS, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


class Session:
    """Unless it gets a terminal, the command stays in our process group, and dies with that."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        self.interrupted = False
        self._terminal: Terminal | None = None
        # One channel for both keeps their order when they go to the same place.
        joined = os.path.sameopenfile(1, 2)
        self._channels = {target: self._open(target) for target in ((1,) if joined else (1, 2))}
        self._exited = os.pipe()
        self._signals = {each for each in _PASSED_ON if signal.getsignal(each) != signal.SIG_IGN}
        self._signals |= {signal.SIGCHLD, signal.SIGALRM, signal.SIGWINCH}
        if self._interactive:
            self._signals.add(signal.SIGTSTP)
        for number in (signal.SIGCHLD, signal.SIGWINCH):
            signal.signal(number, lambda *_: None)  # macOS drops one that has no handler.
        if signal.SIGINT in self._signals:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, self._signals)
        try:
            self._pid = os.fork()
        except OSError:
            signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)
            raise
        if self._pid == 0:
            if self._terminal:
                self._terminal.adopt()
            for target in (1, 2):
                os.dup2(self._channels[1 if joined else target][1], target)
            signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)
            become(command, env)

    @property
    def _interactive(self) -> bool:
        return bool(self._terminal and self._terminal.interactive)

    def run(self, hear: Callable[[Fields], None]) -> int:
        """Gives the exit code, or minus the signal that ended the command."""
        if self._terminal:
            self._terminal.relay_keys()
        pumps = []
        for target, (source, sink) in self._channels.items():
            os.close(sink)
            os.set_blocking(source, False)
            pumps.append(pump := Pump(source, target, self._exited[0], hear))
            pump.start()
        code = self._wait()
        signal.alarm(0)
        os.close(self._exited[1])
        if not self._interactive:  # From here a signal ends us, also with the output stuck.
            signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)
        for pump in pumps:
            pump.join()
        if self._terminal:
            self._terminal.restore()
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)
        if lost := next((pump.lost for pump in pumps if pump.lost), None):
            complain(f"can't write the command's output: {lost.strerror}")
            return code or 1
        return code

    def _open(self, target: int) -> tuple[int, int]:
        if not os.isatty(target) or self._terminal:
            return os.pipe()
        interactive = target == 1 and in_foreground(0) and in_foreground(1)
        self._terminal = Terminal(target, interactive=interactive)
        return self._terminal.master, self._terminal.slave

    def _wait(self) -> int:
        while True:
            number, from_keyboard = _next_signal(self._signals)
            if number != signal.SIGCHLD:
                self._pass_on(number, from_keyboard)
            elif (found := os.waitpid(self._pid, os.WNOHANG))[0]:
                return os.waitstatus_to_exitcode(found[1])

    def _pass_on(self, number: int, from_keyboard: bool) -> None:
        terminal = self._terminal
        if number == signal.SIGALRM and self.interrupted:
            kill_tree(self._pid)
            return
        if terminal and number == signal.SIGTSTP:
            terminal.suspend()
            return
        if terminal and number == signal.SIGWINCH:
            terminal.resize()
        if not (from_keyboard and number in _KEYS):
            os.kill(self._pid, number)
        elif terminal and terminal.interactive and not terminal.press(number):
            return
        if number == signal.SIGINT:
            if self.interrupted:
                kill_tree(self._pid)
            self.interrupted = True
            signal.alarm(SECONDS_TO_STOP)


def _next_signal(signals: set[signal.Signals]) -> tuple[int, bool]:
    """Also whether a terminal sent it, to the whole group, so that it must not be sent twice."""
    if sys.platform == "darwin":
        return signal.sigwait(signals), any(map(in_foreground, (0, 1, 2)))
    info = signal.sigwaitinfo(signals)
    return info.si_signo, info.si_pid == 0 and info.si_code > 0

"""A command in a real pseudo-terminal, whose screen and scrollback a test can read."""

import fcntl
import os
import select
import struct
import termios
import time

import pyte

UP, DOWN, ENTER, TAB, ALT_ENTER = "\x1b[A", "\x1b[B", "\r", "\t", "\x1b\r"
FOCUS_IN, FOCUS_OUT = "\x1b[I", "\x1b[O"


def ctrl(letter):
    return chr(ord(letter) & 0x1F)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def spawn_on_pty(daemon, arguments, columns=80, rows=24, **options):
    """Gives the process, and the other end of its controlling terminal."""
    ours, theirs = os.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
    process = daemon.spawn(
        *arguments,
        env={"TERM": "xterm-256color"} | options.pop("env", {}),
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs) | options,
    )
    os.close(theirs)
    return process, ours


class Terminal:
    def __init__(self, daemon, *arguments, columns=80, rows=24, **options):
        self.process, self._pty = spawn_on_pty(daemon, arguments, columns, rows, **options)
        self.screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self.written = b""
        self._stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        """The scrollback and the screen."""
        rows = [*self.screen.history.top, *map(self.screen.buffer.__getitem__, range(self._rows))]
        lines = ("".join(row[x].data for x in range(max(row, default=-1) + 1)) for row in rows)
        return "\n".join(each.rstrip() for each in lines).rstrip()

    @property
    def _rows(self):
        return self.screen.lines

    def type(self, *keys):
        os.write(self._pty, "".join(keys).encode(errors="surrogateescape"))

    def sees(self, *texts):
        return self.until(lambda shown: all(each in shown for each in texts))

    def loses(self, text):
        return self.until(lambda shown: text not in shown)

    def until(self, check, seconds=60):
        deadline = time.monotonic() + seconds
        while self._read(0) and time.monotonic() < deadline and not check(self.text):
            pass
        while not check(self.text):
            waiting = time.monotonic() < deadline and self._read(0.1) is not None
            assert waiting, f"The terminal shows:\n{self.text}"
        return self.text

    def exit_code(self):
        deadline = time.monotonic() + 60
        while self._read(0.05) or self.process.poll() is None:
            assert time.monotonic() < deadline, f"It is still running:\n{self.text}"
        return self.process.returncode

    def close(self):
        os.close(self._pty)

    def _read(self, seconds):
        """Gives whether there was output, or None once there can be no more."""
        if not select.select([self._pty], [], [], seconds)[0]:
            return False
        try:
            data = os.read(self._pty, 1 << 16)
        except OSError:
            return None
        self.written += data
        self._stream.feed(data)
        return bool(data) or None

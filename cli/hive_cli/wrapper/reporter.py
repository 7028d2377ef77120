"""Tells Hive about the run from a thread of its own, so that the command never waits for Hive."""

import os
import threading
import time
from typing import Any

from hive_cli.wrapper.estimates import Estimates
from hive_cli.wrapper.steps import Fields

SECONDS_TO_START, SECONDS_TO_FINISH = 2, 1
_PAUSE_SECONDS = 0.2
_MOST_STEPS, _LONGEST_ESTIMATE_MS = 100_000, 7 * 24 * 3600 * 1000


class Reporter:
    def __init__(self, title: str | None, command_line: str) -> None:
        title = title and title.strip()
        self._opening = {
            "title": _text(title or command_line, 120),
            "titleFromCommand": not title,
            "command": _text(command_line, 200),
            "pid": os.getpid(),
        }
        self._estimates = Estimates(command_line)
        self._began = time.monotonic()
        self._waiting_since: float | None = None
        self._reached: dict[str, Any] = {}
        self._log: str | None = None
        self._ending: dict[str, Any] | None = None
        self._news = threading.Condition()
        self._thread = threading.Thread(target=self._report, daemon=True)
        self._thread.start()

    def hear(self, fields: Fields) -> None:
        with self._news:
            reached = self._reached
            if 1 <= int(fields.get("total", 0)) <= _MOST_STEPS:
                reached.setdefault("total", int(fields["total"]))
            if "step" in fields:  # The line names the step that starts; Hive counts finished ones.
                reached["step"], reached["stepName"] = max(0, int(fields["step"]) - 1), ""
            if "step" in reached:
                reached["step"] = min(reached["step"], reached.get("total", _MOST_STEPS))
            if "name" in fields:
                reached["stepName"] = _text(fields["name"], 120)
            if "wait" in fields:
                reached["waiting"] = _text(fields["wait"], 120)
                self._began = time.monotonic() - self._worked()
                self._waiting_since = time.monotonic() if fields["wait"] else None
            if "log" in fields:
                self._log = _text(fields["log"], 400) or None
            self._news.notify()

    def finish(self, code: int, *, stopped: bool) -> None:
        worked = self._worked()
        with self._news:
            self._ending = {
                "ok": code == 0 and not stopped,
                "stopped": stopped,
                "exitCode": code,
                "summary": f"exit code {code}" if code and not stopped else None,
                "logPath": self._log,
            }
            self._news.notify()
        if code == 0 and not stopped:
            self._estimates.remember(round(worked * 1000))
        self._thread.join(SECONDS_TO_FINISH)

    def _worked(self) -> float:
        """Seconds so far, less those spent waiting."""
        return (self._waiting_since or time.monotonic()) - self._began

    def _report(self) -> None:
        usual = self._estimates.usual_ms()
        from hive_cli.wrapper.api import call  # Loaded while the command runs.

        with self._news:
            self._news.wait_for(lambda: self._ending or "total" in self._reached, SECONDS_TO_START)
            told = dict(self._reached)
        opening = self._opening | told
        if usual is not None:
            left = usual - round(self._worked() * 1000)
            opening["estimateMs"] = min(max(0, left), _LONGEST_ESTIMATE_MS)
        started = call("POST", "/progress", _present(opening))
        if not started or started.get("ignored") or "id" not in started:
            return
        run = f"/progress/{started['id']}"
        while True:
            with self._news:
                self._news.wait_for(lambda: self._ending or self._reached != told)  # noqa: B023
                reached, ending = dict(self._reached), self._ending
            if changes := {name: now for name, now in reached.items() if now != told.get(name)}:
                call("PATCH", run, changes)
                told = reached
            if ending:
                call("POST", f"{run}/finish", _present(ending))
                return
            with self._news:
                self._news.wait_for(lambda: self._ending, _PAUSE_SECONDS)


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _text(text: str, limit: int) -> str:
    """Arguments need not be UTF-8, but JSON must."""
    return text.encode(errors="replace").decode()[:limit]

"""From a provider's delta to the terminal, and `hive ask` against the `llm` tool."""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from tests.benchmarks.measure import Figure
from tests.benchmarks.stamping_provider import DELTAS
from tests.support.daemon import Daemon
from tests.support.terminal import spawn_on_pty

CHECKOUT = Path(__file__).parents[2]
PEER = ["llm==0.36", "llm-echo==0.5"]
BUDGET_MS = 5
STAMP = re.compile(rb"t(\d+)t")


def run(scratch):
    with closing(node_with_stamping_provider(scratch)) as daemon:
        for name, follow, prompt in (
            ("hive chat, prose", interactive, "prose 0"),
            ("hive chat, code", interactive, "code 0"),
            ("hive chat, prose after 3,000 lines", interactive, "prose 3000"),
            ("hive chat send, terminal", sent_on_terminal, "prose 0"),
            ("hive chat send, pipe", sent_on_pipe, "prose 0"),
        ):
            chat = daemon.hive("chat", "new", "--provider", "stamping", "--title", name)
            process, output = follow(daemon, chat, prompt)
            delay = statistics.median(delays(output))
            process.kill()
            yield Figure(name, delay, BUDGET_MS, "ms", "the budget", 1)
    medians = ask_against_llm()
    yield Figure("hive ask", medians["hive"], medians["llm"], "ms", "llm -m echo", 0.25)


def node_with_stamping_provider(scratch):
    (package := scratch / "plugins" / "stamping-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: stamping\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[hive.providers]\nstamping = tests.benchmarks.stamping_provider:Stamping\n"
    )
    daemon = Daemon(scratch)
    daemon.env["PYTHONPATH"] = f"{package.parent}{os.pathsep}{CHECKOUT}"
    return daemon


def interactive(daemon, chat, prompt):
    process, terminal = spawn_on_pty(daemon, ["chat", chat], 100, 30)
    shown = b""
    while b"Ctrl-D" not in shown:
        shown += os.read(terminal, 1 << 16)
    os.write(terminal, f"{prompt}\r".encode())
    return process, terminal


def sent_on_terminal(daemon, chat, prompt):
    return spawn_on_pty(daemon, ["chat", "send", chat, prompt], 100, 30)


def sent_on_pipe(daemon, chat, prompt):
    process = daemon.spawn("chat", "send", chat, prompt)
    return process, process.stdout.fileno()


def delays(output):
    """In ms, from each delta's making to its first appearance."""
    seen, rest = {}, b""
    while len(seen) < DELTAS:
        data = os.read(output, 1 << 16)
        assert data, "the command ended early"
        now = time.monotonic_ns() // 1000
        for stamp in STAMP.findall(rest + data):
            seen.setdefault(stamp, (now - int(stamp)) / 1000)
        rest = data[-32:]
    return seen.values()


def ask_against_llm():
    tools = CHECKOUT / ".tools" / "llm"
    if not (tools / "bin" / "llm").exists():
        subprocess.run([sys.executable, "-m", "venv", tools], check=True, umask=0o022)
        subprocess.run([tools / "bin" / "pip", "install", "-q", *PEER], check=True, umask=0o022)
    module = ["-m", "tests.benchmarks.ask_against_llm", tools / "bin" / "llm"]
    command = [CHECKOUT / "tests" / "isolated", sys.executable, *module]
    return json.loads(subprocess.check_output(command, cwd=CHECKOUT))

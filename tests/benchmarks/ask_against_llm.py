"""Prints the medians of `hive ask` and of the given `llm`. Run it under tests/isolated."""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.benchmarks.measure import interleaved, process
from tests.support.daemon import Daemon, eventually
from tests.support.real_clis import require_isolation

require_isolation()
with tempfile.TemporaryDirectory() as scratch, closing(Daemon(Path(scratch))) as daemon:
    daemon.hive("chat", "list")
    eventually((daemon.home.path / "warm.sock").exists)
    commands = {
        "hive": [daemon.bin / "hive", "ask", "--provider", "script"],
        "llm": [sys.argv[1], "-m", "echo"],
    }
    actions = {
        name: lambda turn, command=command: process(daemon, *command, f"Question {turn}")
        for name, command in commands.items()
    }
    print(json.dumps(interleaved(actions, rounds=15)))

"""Where the node's data folder is."""

import os
import sys


def home_path() -> str:
    # Not platformdirs: the launcher calls this, and that import takes longer than a command.
    if chosen := os.environ.get("HIVE_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "darwin":
        data = "~/Library/Application Support"
    else:
        data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return os.path.join(os.path.expanduser(data), "hive")

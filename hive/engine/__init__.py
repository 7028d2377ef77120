"""The one writer: command, decide, commit, publish."""

"""The command line. The launcher imports this file on every command, so it imports nothing."""

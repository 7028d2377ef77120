"""Effects: processes, providers, files. Each follows from committed state."""

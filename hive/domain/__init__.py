"""The rules. Nothing here reads a clock, a file or a random number."""

"""The append-only log: what an event is, and how it is stored."""

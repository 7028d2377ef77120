"""Shared notes and handovers. The files in `.hive/shared` follow these events."""

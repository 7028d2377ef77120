"""Hive's core. Plugins import `hive.plugin`; everything else is private.

The launcher imports this file on every command, so it imports nothing.
"""

__version__ = "0.1.0"

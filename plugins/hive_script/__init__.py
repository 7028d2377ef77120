"""The `script` provider: plays a scenario file, with no model."""

from hive_script.player import Script

__all__ = ["Script"]

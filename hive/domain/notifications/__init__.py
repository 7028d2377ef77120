"""Notifications: what Hive, agents and scripts have to tell the user."""

from hive.domain.notifications.notices import notify

__all__ = ["notify"]

"""`hive-progress`. It stands in front of every long command, so it imports little."""

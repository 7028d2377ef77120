"""`hive demo`: scripted agents at work in a scratch node and repository."""

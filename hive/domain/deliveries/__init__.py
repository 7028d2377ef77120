"""Everything that Hive has for an agent to read, from made to acknowledged."""

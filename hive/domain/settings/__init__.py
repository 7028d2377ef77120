"""Settings: one catalog, with values at node, workspace and project scope."""

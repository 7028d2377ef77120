"""The Assistant: a workspace's one agent with no project, which directs the others."""

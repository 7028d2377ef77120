"""Log shipping between nodes, and calls from one to another."""

"""What is in each chat folder, as the nodes of a cluster agree on it."""

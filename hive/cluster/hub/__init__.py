"""A PostgreSQL database as a peer. Only `joining` can be imported without the `hub` extra."""

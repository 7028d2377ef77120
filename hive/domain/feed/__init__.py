"""The public event stream. Each payload is built field by field, so nothing private gets in."""

"""Copying through the terminal (OSC 52), which also works over SSH."""

import base64

from hive_cli.output import plain


def copy_request(text: str) -> bytes:
    """Control characters are spelled out, since the text may be pasted into a shell."""
    return b"\x1b]52;c;%b\a" % base64.b64encode(plain(text).encode())

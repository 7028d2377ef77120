import os
from typing import Annotated, Any

import typer

from hive_cli.client import path
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group("key", "Show, save or clear the OpenRouter API key.", default="show")

Provider = Annotated[str, typer.Option(help="Whose key.")]


@command(app)
def show(hive: Invocation, provider: Provider = "openrouter") -> None:
    """Show the key, redacted, and where it comes from."""
    _print(hive, hive.api.get(path("keys", provider)))


@command(app, in_place=True)
def save(hive: Invocation, provider: Provider = "openrouter") -> None:
    """Save a key, typed unseen or piped in. It applies from the next turn."""
    key = typer.prompt("API key", hide_input=True, err=True) if os.isatty(0) else hive.text("-")
    _print(hive, hive.api.post(path("keys", provider), {"key": key}))


@command(app)
def clear(hive: Invocation, provider: Provider = "openrouter") -> None:
    """Delete the saved key."""
    _print(hive, hive.api.delete(path("keys", provider)))


def _print(hive: Invocation, reply: bytes) -> None:
    def render(key: Any) -> None:
        if key["source"] == "environment":
            unused = ", which overrides the saved key" if key["saved"] else ""
            hive.out.line(f"{key['redacted']}, from the daemon's {key['variable']}{unused}.")
        elif key["source"]:
            hive.out.line(f"{key['redacted']}, from {key['file']}.")
        else:
            hive.out.line(f"No key. Run `hive key save`, or start Hive with {key['variable']}.")

    hive.out.reply(reply, render)

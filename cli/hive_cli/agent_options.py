"""Options that say which provider runs an agent or a chat."""

import os
from typing import Annotated

import typer

from hive_cli.client import HERE, path

Provider = Annotated[str | None, typer.Option(metavar="ID", help="See `hive providers`.")]
Model = Annotated[str | None, typer.Option(help="A model, or for `script` a scenario file.")]
Mode = Annotated[str | None, typer.Option(help="The provider's permission mode.")]


def model_for(model: str | None) -> str | None:
    """A scenario is named from here, but opened from the agent's folder."""
    return os.path.abspath(model) if model and model.endswith(".toml") else model


def agent_path(project: str | None, name: str, *rest: str) -> str:
    return path("projects", project or HERE, "agents", name, *rest)

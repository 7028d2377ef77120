import shlex
from pathlib import Path
from typing import Annotated

import orjson
import typer

import hive_cli.demo
from hive_cli.declare import command, group
from hive_cli.demo.stage import Stage, scratch_stage
from hive_cli.invocation import Invocation
from hive_cli.output import note

app = group()

_SCENARIOS = Path(hive_cli.demo.__file__).parent
_BUILDER, _REVIEWER = "scripted-builder", "scripted-reviewer"
_FILES = ("cart.sh", "prices.sh", "receipt.sh")


@command(app, in_place=True)
def demo(
    hive: Invocation,
    keep: Annotated[
        bool, typer.Option("--keep", help="Leave the scratch folder to explore.")
    ] = False,
) -> None:
    """Watch scripted agents take cards to merged. It needs no account or network."""
    with scratch_stage(hive.out, keep) as stage:
        _set_up(stage)
        _work(stage)
        stage.say("The board is a view of the log, which has both reviews of #2:")
        stage.show("tasks", "board")
        stage.show("log", "--card", "2", "--type", "review")
        stage.say("Folding the log from nothing gives the same board:")
        stage.show("log", "replay")
        stage.show("log", "verify")
        outcome = {
            "cards": orjson.loads(stage.hive("tasks", "list", "--json")),
            "replay": orjson.loads(stage.hive("log", "replay", "--json")),
            "kept": str(stage.root) if keep else None,
        }
    hive.out.data(outcome, lambda _: None)
    if keep:
        note(
            f"\nTo look around:\n  export HIVE_HOME={shlex.quote(str(stage.home))}\n"
            f"  cd {shlex.quote(str(stage.repository))}\n  hive tasks show 2; hive log\n"
            f"When you are done:\n  hive stop; rm -r {shlex.quote(str(stage.root))}"
        )


def _set_up(stage: Stage) -> None:
    stage.say("A scratch repository and two agents. They are scripted: no model is called.")
    stage.show("init")
    for name, scenario, *own in (
        (_BUILDER, "builder.toml", "--worktree"),
        (_REVIEWER, "reviewer.toml"),
    ):
        stage.hive(
            "agents",
            "add",
            name,
            "--provider",
            "script",
            "--model",
            str(_SCENARIOS / scenario),
            *own,
        )
    stage.show("agents", "list")
    for file in _FILES:
        stage.show("tasks", "add", f"Write {file}")


def _work(stage: Stage) -> None:
    stage.say("Hive takes each card through build, check and review, and then merges:")
    agents = ("--builder", _BUILDER, "--reviewer", _REVIEWER)
    stage.show("lanes", "run", "1", "2", "3", *agents, "--check", "cat *.sh | sh -n", "--merge")
    stage.say("The main branch now holds:", stage.git("log", "--graph", "--format=%s"))

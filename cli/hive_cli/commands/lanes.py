from typing import Annotated, Any

import orjson
import typer

from hive.errors import Invalid
from hive_cli.client import HERE, given, path
from hive_cli.declare import ProjectOption, command, group
from hive_cli.invocation import Invocation
from hive_cli.lane_live import follow_lane
from hive_cli.lane_words import card_state, card_states, lane_line, lane_outcome, pair
from hive_cli.task_options import Numbers
from hive_cli.waiting import Limit, wait_words

app = group("lanes", "A builder and a reviewer taking cards in order.", default="list")

Lane = Annotated[
    str | None, typer.Argument(help="An id, such as lane-3f9c01. Default: the only running one.")
]
Rounds = Annotated[int | None, typer.Option(help="Setbacks of one card before you are asked.")]
WaitMinutes = Annotated[int | None, typer.Option(help="How long one step may take.")]
Detach = Annotated[bool, typer.Option("--detach", help="Leave it running, and print its id.")]


@command(app)
def run(
    hive: Invocation,
    cards: Numbers,
    builder: Annotated[str, typer.Option(help="The agent that does the work.")],
    reviewer: Annotated[str, typer.Option(help="The agent that reviews it.")],
    check: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Must pass before each review and the merge."),
    ] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="Merge when every card has passed.")
    ] = False,
    base: Annotated[
        str | None, typer.Option(help="Default: what the builder branched from.")
    ] = None,
    rounds: Rounds = None,
    wait_minutes: WaitMinutes = None,
    name: str | None = None,
    project: ProjectOption = None,
    detach: Detach = False,
) -> None:
    """Have Hive take cards through building, checking, review and merging, unattended.

    It exits 1 if the lane stops for you. Ctrl-C leaves it running.
    """
    _own_the_terminal(hive, detach)
    body = given(
        cards=cards, builder=builder, reviewer=reviewer, project=project or HERE, name=name
    )
    body |= given(
        check=hive.text(check), merge=merge, base=base, rounds=rounds, waitMinutes=wait_minutes
    )
    _follow_or_leave(hive, hive.api.post("/lanes/run", body), detach)


@command(app)
def resume(hive: Invocation, lane: Lane = None, detach: Detach = False) -> None:
    """Go on with a run that stopped for you."""
    _own_the_terminal(hive, detach)
    _follow_or_leave(hive, hive.api.post(path("lanes", _chosen(hive, lane), "resume")), detach)


@command(app)
def follow(hive: Invocation, lane: Lane = None) -> None:
    """Watch a lane until it is done or needs you."""
    _own_the_terminal(hive, detach=False)
    follow_lane(hive, _chosen(hive, lane))


@command(app, "list")
def list_lanes(
    hive: Invocation,
    project: Annotated[
        str | None, typer.Option("--project", "-p", help="Only this project's.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", "-a", help="All that ended in the last day too.")
    ] = False,
) -> None:
    """List the lanes that are running or recently ended."""

    def render(lanes: Any) -> None:
        cells = (
            (
                e["id"],
                e["name"],
                e["state"],
                e["builder"]["name"],
                (e["reviewer"] or {}).get("name"),
                card_states(e),
            )
            for e in lanes
        )
        hive.out.table(("id", "name", "state", "builder", "reviewer", "cards"), cells, "No lanes.")

    hive.out.reply(hive.api.get("/lanes", project=project, all=everything), render)


@command(app)
def show(hive: Invocation, lane: Lane = None) -> None:
    """Show a lane, and for a run what has happened so far."""

    def render(shown: Any) -> None:
        driven = shown.get("run", {})
        hive.out.line(f"{shown['id']} {shown['name'] or ''}".strip(), "bold")
        hive.out.fields(
            [
                ("State", shown["state"]),
                ("Agents", pair(shown)),
                *((each.title(), driven.get(each)) for each in ("step", "paused", "check", "base")),
                ("Merged as", shown["mergeCommit"]),
                *(
                    (f"#{e['number']}", f"{card_state(e)}: {e['title'] or ''}")
                    for e in shown["cards"]
                ),
            ]
        )
        hive.out.table(
            ("when", "what"),
            ((hive.out.clock(e["at"]), e["text"]) for e in driven.get("story", [])),
        )

    hive.out.reply(hive.api.get(path("lanes", _chosen(hive, lane))), render)


@command(app)
def start(
    hive: Invocation,
    cards: Numbers,
    builder: Annotated[
        str | None, typer.Option(help="An agent that calls this is the builder.")
    ] = None,
    reviewer: str | None = None,
    rounds: Rounds = None,
    wait_minutes: WaitMinutes = None,
    name: str | None = None,
    project: ProjectOption = None,
) -> None:
    """Record a lane that its agents drive themselves. A pipe gets just its id."""
    body = given(cards=cards, builder=builder, reviewer=reviewer, project=project or HERE)
    _print_outcome(
        hive,
        hive.api.post("/lanes", body | given(name=name, rounds=rounds, waitMinutes=wait_minutes)),
    )


@command(app)
def join(
    hive: Invocation,
    builder: Annotated[str, typer.Option()],
    cards: Annotated[list[str] | None, typer.Argument(metavar="[N...]")] = None,
    reviewer: Annotated[
        str | None, typer.Option(help="An agent that calls this is the reviewer.")
    ] = None,
    project: ProjectOption = None,
) -> None:
    """Join a builder's lane as its reviewer."""
    body = given(builder=builder, cards=cards, reviewer=reviewer, project=project or HERE)
    _print_outcome(hive, hive.api.post("/lanes/join", body))


@command(app)
def end(
    hive: Invocation,
    lane: Lane = None,
    merge_commit: Annotated[str | None, typer.Option(metavar="COMMIT")] = None,
    abandoned: Annotated[bool, typer.Option("--abandoned", help="It was not merged.")] = False,
) -> None:
    """End a lane. Its cards, agents and branch stay as they are."""
    reply = hive.api.post(
        path("lanes", _chosen(hive, lane), "end"),
        given(mergeCommit=merge_commit, abandoned=abandoned),
    )
    hive.out.reply(reply, lambda ended: hive.out.line(lane_line(ended)))


@command(app)
def watch(
    hive: Invocation,
    lanes: Annotated[list[str] | None, typer.Argument(help="Default: all.")] = None,
    event: Annotated[
        list[str] | None, typer.Option(help="Such as failed, stalled or merge-due.")
    ] = None,
    card: Annotated[
        list[str] | None, typer.Option(metavar="N", help="Also watch this card.")
    ] = None,
    limit: Limit = None,
) -> None:
    """As an agent, be woken when something happens in lanes."""
    body = given(wake=True, lanes=lanes or ["all"], events=event, cards=card, limitMinutes=limit)
    hive.out.reply(
        hive.api.post("/tasks/wait", body), lambda reply: hive.out.line(wait_words(reply))
    )


def _chosen(hive: Invocation, lane: str | None) -> str:
    if lane is not None:
        return lane
    running: list[str] = [each["id"] for each in hive.api.read("/lanes") if not each["endedAt"]]
    if len(running) != 1:
        raise Invalid(f"Say which lane. Running now: {', '.join(running) or 'none'}.")
    return running[0]


def _own_the_terminal(hive: Invocation, detach: bool) -> None:
    if hive.out.terminal and not detach:
        hive.process.require_own()


def _follow_or_leave(hive: Invocation, reply: bytes, detach: bool) -> None:
    lane = orjson.loads(reply)["id"]
    if detach:
        words = f"{lane} is running. `hive lanes follow {lane}` shows it."
        hive.out.reply(reply, lambda _: hive.out.created(lane, words))
    else:
        follow_lane(hive, lane)


def _print_outcome(hive: Invocation, reply: bytes) -> None:
    hive.out.reply(reply, lambda done: hive.out.created(done["lane"]["id"], lane_outcome(done)))

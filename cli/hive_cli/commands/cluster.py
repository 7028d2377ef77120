import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import orjson
import typer

from hive.domain.wording import counted
from hive.errors import Failure, HiveError
from hive_cli.client import given, path
from hive_cli.declare import TIMED_OUT, Yes, command, group
from hive_cli.invocation import Invocation
from hive_cli.output import note
from hive_cli.waiting import Timeout

app = group("cluster", "Your machines, sharing one log.", default="status")

Name = Annotated[str | None, typer.Option(help="What to call this node. Default: its host name.")]


@command(app)
def invite(
    hive: Invocation,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Default: every interface, port 47822.")
    ] = None,
    advertise: Annotated[
        list[str] | None, typer.Option(metavar="HOST:PORT", help="Where to dial, if that differs.")
    ] = None,
    minutes: Annotated[float, typer.Option(help="How long the code is good for.")] = 15,
    name: Name = None,
) -> None:
    """Listen for peers, and print a code that lets one machine join."""
    reply = hive.api.post(
        "/cluster/invite", given(listen=listen, advertise=advertise, minutes=minutes, name=name)
    )
    hive.out.reply(reply, lambda made: hive.out.line(made["code"]))
    note(
        f"On the other machine, within {minutes:g} minutes: hive cluster join CODE\n"
        "Treat the code as an SSH key. A member reads every board and chat, and can run agents "
        "and browse files on this machine."
    )


@command(app)
def join(
    hive: Invocation,
    code: Annotated[
        str, typer.Argument(help="An invite's code, or a postgresql:// URL. - reads stdin.")
    ],
    name: Name = None,
) -> None:
    """Join a cluster, and catch up with it. Its members can then run agents on this machine."""
    if hive.out.terminal:
        hive.process.require_own()
    hive.api.post("/cluster/join", given(code=hive.text(code).strip(), name=name))
    with _progress_bar(hive):
        reply = hive.api.post("/cluster/sync")
    hive.out.reply(reply, lambda status: _print_status(hive, status))
    peers = orjson.loads(reply)["peers"]
    if not any(each["state"] == "connected" for each in peers):
        why = " ".join(each["lastError"] or "" for each in peers)
        raise Failure(f"This node has joined, but is not linked yet. It goes on trying. {why}")


@command(app)
def status(hive: Invocation) -> None:
    """Show each peer's link, lag and last error, and the changes that are queued."""
    hive.out.reply(hive.api.get("/cluster"), lambda shown: _print_status(hive, shown))


@command(app)
def sync(hive: Invocation, timeout: Timeout = None) -> None:
    """Wait until this node and each that it can reach hold all of each other's events."""
    reply = hive.api.post("/cluster/sync", given(timeoutSeconds=timeout))
    hive.out.reply(reply, lambda shown: _print_status(hive, shown))
    outcome = orjson.loads(reply)
    if outcome["timedOut"]:
        note(f"hive: not level after {timeout:g} s.")
        raise typer.Exit(TIMED_OUT)
    if lost := [each for each in outcome["peers"] if each["node"] in outcome["lost"]]:
        raise Failure(" ".join(f"Lost {e['name']} part way: {e['lastError']}" for e in lost))


@command(app)
def remove(hive: Invocation, node: str, yes: Yes = False) -> None:
    """Remove a node. It keeps what it has, and gets no more."""
    hive.confirm(f"Remove {node} from the cluster?", yes)
    reply = hive.api.delete(path("cluster", "nodes", node))
    hive.out.reply(reply, lambda done: hive.out.line(f"Removed {done['name']}."))


@command(app)
def leave(hive: Invocation, yes: Yes = False) -> None:
    """Leave the cluster. This node keeps its copy of everything."""

    def render(left: Any) -> None:
        untold = " No member could be told: run `hive cluster remove` on one."
        hive.out.line("Left the cluster." + ("" if left["told"] else untold))

    hive.confirm("Leave the cluster?", yes)
    hive.out.reply(hive.api.post("/cluster/leave"), render)


def _print_status(hive: Invocation, status: Any) -> None:
    if hive.out.terminal:
        hive.out.fields(
            [
                ("This node", f"{status['name']} ({status['node']})"),
                ("Listening", status["listening"] or status["problem"]),
                ("Hub", status["hub"]),
            ]
        )
    cells = (
        (e["name"], e["node"], e["state"], e["via"], e["toReceive"], e["toSend"], e["lastError"])
        for e in status["peers"]
    )
    headers = ("peer", "id", "state", "via", "to receive", "to send", "last error")
    hive.out.table(headers, cells, "No peers. See `hive cluster invite`.")
    for name, count in status["outside"].items():
        note(f"{name} has {counted(count, 'event')} left outside: see `hive workspace outside`.")
    if waiting := status["requests"]:
        homes = ", ".join(sorted({each["home"] for each in waiting}))
        note(f"Queued for {homes}: {counted(len(waiting), 'change')}.")


@contextmanager
def _progress_bar(hive: Invocation) -> Iterator[None]:
    if not hive.out.terminal or hive.out.machine:
        yield
        return
    from rich.progress import Progress

    done = threading.Event()
    with Progress(transient=True) as bar:
        task = bar.add_task("Catching up", total=None)

        def follow() -> None:
            most = 0
            with suppress(HiveError):
                while not done.wait(0.1):
                    left = max(
                        (e["toReceive"] or 0 for e in hive.api.read("/cluster")["peers"]), default=0
                    )
                    most = max(most, left)
                    bar.update(task, total=most or None, completed=most - left)

        (watcher := threading.Thread(target=follow, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

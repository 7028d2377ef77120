from typing import Any

import typer

from hive_cli.declare import FAILED, command, group
from hive_cli.invocation import Invocation

app = group()

_STYLES = {"ok": None, "warning": "yellow", "fault": "bold red"}


@command(app, in_place=True)
def doctor(hive: Invocation) -> None:
    """Check the store, versions, providers, permissions and peers, and say how to fix each finding.

    It exits 1 on a fault, and 0 when there are only warnings.
    """
    from hive_cli.checkup import examine  # The store is slow to import.

    def render(findings: Any) -> None:
        for each in findings:
            level = each["level"]
            hive.out.line(f"{level:<8} {each['check']:<12} {each['found']}", _STYLES[level])
            if each["fix"]:
                hive.out.line(f"{'':<8} {'fix':<12} {each['fix']}")

    findings = list(examine(hive.api))
    hive.out.data(findings, render)
    if any(each.level == "fault" for each in findings):
        raise typer.Exit(FAILED)

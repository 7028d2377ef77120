"""Who sees which cards. To a project's agent, any other card does not exist."""

from hive.domain.board.model import Card
from hive.domain.callers import Caller
from hive.domain.workspace import Workspace
from hive.errors import Forbidden, Invalid, NotFound


def find_card(workspace: Workspace, caller: Caller, number: int) -> Card | None:
    card = workspace.board.cards.get(number)
    return card if card is not None and caller.sees(card.project) else None


def visible_card(workspace: Workspace, caller: Caller, number: int) -> Card:
    if card := find_card(workspace, caller, number):
        return card
    raise NotFound(f"Unknown task #{number}")


def changeable_card(workspace: Workspace, caller: Caller, number: int) -> Card:
    card = visible_card(workspace, caller, number)
    if card.archived:
        raise Forbidden(f"#{number} is archived, so it can't be changed.")
    return card


def referenced_card(workspace: Workspace, caller: Caller, number: int) -> Card:
    if card := find_card(workspace, caller, number):
        return card
    raise Invalid(f"There is no card #{number}.")


def chosen_project(workspace: Workspace, caller: Caller, name: str | None) -> str | None:
    """The id of the project that a request names; "" names the workspace itself."""
    if caller.project is None:
        return workspace.project(name).id if name else None
    own = workspace.projects[caller.project]
    if name is not None and workspace.find_project(name) is not own:
        raise Forbidden(f"An agent of {own.name} is confined to that project.")
    return own.id

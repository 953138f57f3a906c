"""Filling in a modal: the checks that Slack's client makes, and the state that it sends."""

from collections.abc import Mapping

from bot.sandbox.blockkit import Json
from bot.sandbox.errors import NotPossible
from bot.sandbox.surfaces import View
from bot.sandbox.team import Team


def fill(team: Team, view: View, answers: Mapping[str, str | None]) -> tuple[Json, dict[str, str]]:
    """The view's `state.values`, and the errors that stop it from being sent."""
    if unknown := answers.keys() - view.inputs.keys():
        raise NotPossible(f"The form has no field {sorted(unknown)}, only {list(view.inputs)}.")
    values, errors = {}, {}
    for block_id, block in view.inputs.items():
        element = block["element"]
        answer = answers.get(block_id, initial(element)) or None
        values[block_id] = {
            element["action_id"]: {"type": element["type"]} | _state(team, element, answer)
        }
        if error := _error(block, answer):
            errors[block_id] = error
    return values, errors


def initial(element: Json) -> str | None:
    option: str | None = element.get("initial_option", {}).get("value")
    return element.get("initial_value") or element.get("initial_user") or option


def _state(team: Team, element: Json, answer: str | None) -> Json:
    match element["type"]:
        case "static_select":
            return {"selected_option": answer and _option(element["options"], answer)}
        case "users_select":
            return {"selected_user": answer and team.person(answer).id}
    return {"value": answer}


def _option(options: list[Json], answer: str) -> Json:
    for option in options:
        if answer in (option["value"], option["text"]["text"]):
            return option
    raise NotPossible(f"{answer!r} is not among {[option['value'] for option in options]}.")


def _error(block: Json, answer: str | None) -> str | None:
    if answer is None:
        return None if block.get("optional") else "Please complete this required field."
    shortest, longest = (
        block["element"].get("min_length", 0),
        block["element"].get("max_length", 3000),
    )
    if not shortest <= len(answer) <= longest:
        return f"Enter between {shortest} and {longest} characters."
    return None

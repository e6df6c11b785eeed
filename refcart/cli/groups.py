"""Lets a command take a dataclass of options as one parameter, so commands can share them."""

import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Any

import typer


class OptionGroup:
    """A dataclass whose fields are Typer options."""

    @classmethod
    def parameters(cls) -> list[Parameter]:
        return list(inspect.signature(cls).parameters.values())


def for_typer(command: Callable[..., int | None]) -> Callable[..., None]:
    """`command` with each group replaced by its options, and exiting with the status it returns."""
    groups: dict[str, tuple[type[OptionGroup], list[Parameter]]] = {}
    flat: list[Parameter] = []
    for name, parameter in inspect.signature(command, eval_str=True).parameters.items():
        kind = parameter.annotation
        if type(kind) is type and issubclass(kind, OptionGroup):
            groups[name] = kind, kind.parameters()
            flat += groups[name][1]
        else:
            flat.append(parameter)

    def expanded(**options: Any) -> None:
        for name, (kind, members) in groups.items():
            options[name] = kind(**{member.name: options.pop(member.name) for member in members})
        raise typer.Exit(command(**options) or 0)

    keywords = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in flat]
    expanded.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    expanded.__doc__ = command.__doc__
    return expanded

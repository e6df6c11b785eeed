"""The options of `refcart audit` for the file of a boosted model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from refcart.cli.groups import OptionGroup
from refcart.cli.options import option
from refcart.errors import InputError

_boosting = partial(option, "Boosted models")


@dataclass(frozen=True)
class BoostingOptions(OptionGroup):
    param: Annotated[
        list[str] | None,
        _boosting("NAME=VALUE", "A setting of the training, by the library's name. Repeatable."),
    ] = None
    node: Annotated[
        list[str] | None,
        _boosting("TREE:NODE", "Show this node's working, as in 0:3 or 0:L2. Repeatable."),
    ] = None

    def settings(self) -> dict[str, Any]:
        pairs = [each.partition("=") for each in self.param or ()]
        for name, sign, _ in pairs:
            if not sign:
                raise InputError(f"--param takes NAME=VALUE, as in eta=0.1, not {name!r}.")
        return {name.strip(): value.strip() for name, _, value in pairs}

    def nodes(self) -> Iterator[tuple[int, str]]:
        for each in self.node or ():
            if not (match := re.fullmatch(r"([0-9]{1,9}):(L?[0-9]{1,9})", each.strip().upper())):
                raise InputError(f"--node takes TREE:NODE, as in 0:3 or 0:L2, not {each!r}.")
            yield int(match[1]), match[2]

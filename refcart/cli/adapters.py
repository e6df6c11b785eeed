"""`refcart adapters`"""

from typing import Annotated

import typer

from refcart.libraries import BUNDLED, library_named


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Print only this adapter's path.")
    ] = None,
) -> None:
    """List the bundled adapters, or print the path of one.

    Each is a stand-alone script, to read or to copy. rpart's also exports your own fits: `source()`
    it in R, and call `refcart_export(fit, "fit.json", "data.csv")`.

    Example: `refcart adapters rpart`
    """
    if name is None:
        for library in BUNDLED.values():
            print(f"{library.name:16}{library.script}", *library.arguments)
    else:
        print(library_named(name).script)

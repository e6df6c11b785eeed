"""The errors that refcart raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class RefcartError(Exception):
    """The job could not be done; the message says why."""


class InputError(RefcartError, ValueError):
    """A table, a setting or a document is not valid."""


class LimitError(InputError):
    """The input is past one of the limits in docs/limits.md."""


class UndecidedError(RefcartError, ArithmeticError):
    """Two products of logarithms could be neither told apart nor proved equal."""


class VerdictError(RefcartError, AssertionError):
    """A report is as bad as the verdict that the caller chose to fail on, or checked nothing."""


def unknown_name(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = [str(each) for each in known]
    by_folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return InputError(f"Unknown {what} {name!r}.{hint} The choices are: {listed}.")

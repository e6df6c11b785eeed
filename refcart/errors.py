"""The errors that refcart raises on purpose."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TypeVar

_Choice = TypeVar("_Choice")


class RefcartError(Exception):
    """The job could not be done; the message says why."""


class InputError(RefcartError, ValueError):
    """A table, a setting or a document is not valid."""


class LimitError(InputError):
    """The input is past one of the limits in docs/limits.md."""


class UndecidedError(RefcartError, ArithmeticError):
    """Two products of logarithms could not be proved either equal or unequal."""


class VerdictError(RefcartError, AssertionError):
    """A report's verdict is the one chosen to fail on, or worse; or nothing was checked."""


def unknown_name(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for an unknown name. It suggests the nearest known one."""
    names = [str(each) for each in known]
    by_folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return InputError(f"Unknown {what} {name!r}.{hint} The choices are: {listed}.")


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put `where` before the message of any InputError from the block [claim.mistakes]."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from None


def one_of(what: str, name: object, choices: Collection[_Choice]) -> _Choice:
    """The choice that is written as `name` is, so that "10" gives 10. Else `unknown_name`."""
    for choice in choices:
        if str(choice) == str(name):
            return choice
    raise unknown_name(what, name, choices)

"""What all the jobs share: a request, and an error that names its field of the form."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from refcart.errors import RefcartError
from refcart.render.text import safe_lines


class PageRequest(msgspec.Struct, frozen=True, kw_only=True):
    """The fields of a form, as they were typed."""


class FieldError(Exception):
    def __init__(self, message: str, field: str) -> None:
        super().__init__(safe_lines(message))
        self.field = field


@contextmanager
def beside(field: str) -> Iterator[None]:
    """Show refcart's own message beside this field."""
    try:
        yield
    except RefcartError as error:
        raise FieldError(str(error), field) from None
    except MemoryError:
        raise FieldError("There is not enough memory. Use the command line.", field) from None

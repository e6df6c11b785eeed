"""The messages of spec/protocol.md."""

from typing import Literal

from refcart.formats.documents import Answer, Dialect, Document, Problem

PROTOCOL = 1

INPUTS = ("weights", "categorical", "ordered", "missing", "outputs")
QUERIED = {
    "predict": "predictions",
    "probabilities": "probabilities",
    "leaves": "leaves",
    "decision_paths": "decision_paths",
}
"""The words that let a request have queries, each with the key that answers them."""
SUPPORTS = (*INPUTS, *QUERIED, "path", "selection", "importances", "unpruned")


class Handshake(Document, kw_only=True):
    """What an implementation offers [protocol.hello]."""

    protocol: int
    name: str
    version: str = ""
    criteria: list[str]
    settings: list[str] = []  # noqa: RUF012  (msgspec copies an empty default)
    supports: list[str] = []  # noqa: RUF012
    dialect: Dialect | None = None
    numbers: Literal["json", "hex"] = "json"


class Request(Problem, kw_only=True):
    """[protocol.fit]"""

    op: Literal["fit"]
    id: int


class Reply(Answer, kw_only=True):
    """[protocol.reply]"""

    id: int


class Refusal(Document, kw_only=True):
    """A reply without a tree. As the reply to hello, it has an `error` and no `id`."""

    id: int | None = None
    unsupported: str | None = None
    error: str | None = None

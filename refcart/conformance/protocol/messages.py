"""The messages of spec/protocol.md."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec

from refcart.errors import InputError, RefcartError
from refcart.formats.documents import (
    Answer,
    Dialect,
    Document,
    Problem,
    Shares,
    TreeDocument,
    Value,
)
from refcart.formats.files import convert
from refcart.formats.reading import refuse_multiway

PROTOCOL = 1
HELLO = {"op": "hello", "protocol": PROTOCOL}

INPUTS = {
    "weights": "weights",
    "categorical": "categorical columns",
    "ordered": "ordered columns",
    "missing": "missing values",
    "outputs": "several outputs",
}
"""The words that offer a kind of input, each with its name in a report."""
QUERIED = {
    "predict": "predictions",
    "probabilities": "probabilities",
    "leaves": "leaves",
    "decision_paths": "decision_paths",
}
"""The words that let a request have queries, each with the key that answers them."""
PARTS = QUERIED | {word: word for word in ("path", "selection", "importances", "unpruned")}
"""The words that offer a part of the reply, each with its key."""
SUPPORTS = (*INPUTS, *PARTS)
NEED_A_TREE = (
    *(word for word in PARTS if word not in ("predict", "probabilities")),
    "cv_loss",
    "se_rule",
)
"""The parts and settings that cannot be judged by predictions alone."""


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
    maxima: dict[str, Annotated[int, msgspec.Meta(ge=1)]] = {}  # noqa: RUF012
    shows_tree: bool = True


class Request(Problem, kw_only=True):
    """[protocol.fit]"""

    op: Literal["fit"]
    id: int


class Reply(Answer, kw_only=True):
    """[protocol.reply]"""

    id: int


class Predictions(Document, kw_only=True):
    """The reply of an implementation that does not show its tree [protocol.predictions]."""

    id: int
    predictions: list[Value]
    probabilities: list[Shares] | None = None


class Refusal(Document, kw_only=True):
    """A reply without a tree. As the reply to hello, it has an `error` and no `id`."""

    id: int | None = None
    unsupported: str | None = None
    error: str | None = None


NoAnswerKind = Literal["unsupported", "error", "crash", "timeout", "malformed"]

TIMEOUT_COST = 6
"""A time-out counts as this many restarts, because each is slow."""
_LONGEST_MESSAGE = 2_000


class AdapterError(RefcartError):
    """The adapter does not work, so nothing can be said about the library."""


class NoAnswer(Exception):
    """The reply to a request held no tree, or never came [protocol.trouble]."""

    def __init__(self, kind: NoAnswerKind, message: str, *, restart: bool = False) -> None:
        super().__init__(_writable(message))
        self.kind = kind
        self.cost = TIMEOUT_COST if kind == "timeout" else int(restart)
        """The restarts that it counts as. If any, its next line may answer an earlier request."""


def _writable(said: str) -> str:
    """Text cut short, and without lone surrogates, which JSON allows and UTF-8 does not."""
    return said[:_LONGEST_MESSAGE].encode(errors="replace").decode()


def _changed(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """A JSON value with `change` applied to each part of this kind."""
    if isinstance(value, dict):
        return {key: _changed(each, kind, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_changed(each, kind, change) for each in value]
    return change(value) if isinstance(value, kind) else value


def read_handshake(message: Any) -> Handshake:
    if isinstance(message, dict) and message.get("error") is not None:
        raise AdapterError(_writable(str(message["error"])))
    if isinstance(message, dict) and message.get("protocol", PROTOCOL) != PROTOCOL:
        raise AdapterError(
            f"The adapter speaks protocol {message['protocol']!r}, and this refcart {PROTOCOL}."
        )
    try:
        return convert(_changed(message, str, _writable), Handshake, "The adapter's handshake")
    except InputError as error:
        raise AdapterError(str(error)) from None


def fit_request(problem: Problem, id: int, *, hexadecimal: bool = False) -> dict[str, Any]:
    """[protocol.fit] [protocol.numbers]"""
    request = {"op": "fit", "id": id, "weights": None, **msgspec.to_builtins(problem)}
    request.setdefault("queries", [])
    return _changed(request, float, float.hex) if hexadecimal else request


def read_reply(message: Any, id: int, shows_tree: bool = True) -> Reply:
    """The reply as a document, or NoAnswer [protocol.reply]. An unshown tree gets no nodes."""
    if not isinstance(message, dict) or message.get("id") != id:
        found = f"id {message.get('id')!r}" if isinstance(message, dict) else "no JSON object"
        raise NoAnswer(
            "malformed", f"The reply must repeat the request's id, and has {found}.", restart=True
        )
    for kind in ("error", "unsupported"):
        if message.get(kind) is not None:
            raise NoAnswer(kind, str(message[kind]))
    try:
        refuse_multiway(message)
    except InputError as error:
        raise AdapterError(
            f"{error} If only categorical columns are split so, leave them out of `supports`."
        ) from None
    try:
        msgspec.json.encode(message)
        if shows_tree:
            return convert(message, Reply, "The reply")
        parts = msgspec.structs.asdict(convert(message, Predictions, "The reply"))
        return Reply(tree=TreeDocument(nodes=[]), **parts)
    except (UnicodeEncodeError, RecursionError) as error:
        raise NoAnswer("malformed", f"The reply cannot be written as JSON: {error}") from None
    except InputError as error:
        hint = ' An adapter that only predicts says "shows_tree": false in its handshake.'
        raise NoAnswer(
            "malformed", str(error) + hint * (shows_tree and "tree" not in message)
        ) from None

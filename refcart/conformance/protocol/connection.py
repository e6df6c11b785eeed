"""An implementation that can be asked for trees: a program, or a Python function."""

import json
import time
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.messages import (
    HELLO,
    PROTOCOL,
    TIMEOUT_COST,
    AdapterError,
    Handshake,
    NoAnswer,
    fit_request,
    read_handshake,
    read_reply,
)
from refcart.conformance.protocol.process import Process
from refcart.errors import InputError
from refcart.exact import LogSum, exact_text
from refcart.formats.documents import Answer, Dialect, Problem
from refcart.libraries.dialects import stored_dialect

TIMEOUT = 10.0
"""The seconds that one fit may take."""
_START_FACTOR = 3
"""Starting may take this many times as long: a runtime and a library have to load."""


def checked_timeout(timeout: float) -> float:
    if not 0 < timeout <= 1e6:
        raise InputError(f"timeout must be above 0 and at most 1e6 seconds, not {timeout}.")
    return timeout


class Connection(AbstractContextManager["Connection"]):
    """A context manager that starts the adapter when needed, and again after a crash."""

    vetted = False
    """Whether it has answered a plain table [protocol.vetting]."""
    restarts = 0
    """How many restarts it has needed. A time-out counts as several."""
    seconds = 0.0
    """How long the last fit took."""
    assumptions: Sequence[str] = ()
    """What was guessed about an implementation that has no handshake."""
    hides_tree = False
    """Whether to judge by predictions alone, whatever the handshake says."""
    given_dialect: Dialect | None = None
    """It overrides the handshake's [protocol.override]."""
    _last_id = 0

    def __init__(self, timeout: float) -> None:
        self.timeout = checked_timeout(timeout)
        self.ladder_timeout = timeout
        """The time-out against which a ladder's fits are judged to be slow [protocol.slow]."""

    @cached_property
    def capabilities(self) -> Capabilities:
        self._first_handshake = self._handshake(self._hello())
        return Capabilities(self._first_handshake)

    def _handshake(self, reply: Any) -> Handshake:
        handshake = read_handshake(reply)
        handshake.dialect = self.given_dialect or stored_dialect(handshake.name, handshake.dialect)
        return replace(handshake, shows_tree=False) if self.hides_tree else handshake

    def use(self, dialect: Dialect | None) -> None:
        """Judge by this dialect from now on."""
        self.capabilities = self.capabilities.under(dialect)

    def ask(self, problem: Problem) -> Answer:
        """The implementation's answer. Raises NoAnswer if it gives none."""
        try:
            return self._ask_once(problem)
        except NoAnswer as no_answer:
            if no_answer.kind != "timeout":
                raise
        # The machine may have been busy [protocol.retry].
        self.restarts -= TIMEOUT_COST
        answer = self._ask_once(problem)
        self.restarts += 1
        return answer

    def _ask_once(self, problem: Problem) -> Answer:
        self._last_id += 1
        hexadecimal = self.capabilities.handshake.numbers == "hex"
        try:
            reply = self._fit(fit_request(problem, self._last_id, hexadecimal=hexadecimal))
            return read_reply(reply, self._last_id, self.capabilities.shows_tree)
        except NoAnswer as no_answer:
            self.restarts += no_answer.cost
            if no_answer.cost:
                self.close(gently=False)
            raise

    def _timed(self, fit: Callable[..., Any], *arguments: Any) -> Any:
        start = time.perf_counter()
        try:
            return fit(*arguments)
        finally:
            self.seconds = time.perf_counter() - start

    @abstractmethod
    def _hello(self) -> Any: ...

    @abstractmethod
    def _fit(self, request: dict[str, Any]) -> Any: ...

    def close(self, *, gently: bool = True) -> None:
        """End whatever was started."""

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(gently=kind is None)


class CommandConnection(Connection):
    def __init__(self, command: Sequence[str], timeout: float = TIMEOUT) -> None:
        if not command:
            raise InputError("The adapter's command is empty.")
        super().__init__(timeout)
        self._command = [str(word) for word in command]
        self._process: Process | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy on another worker starts its own process."""
        return {**vars(self), "_process": None}

    def _hello(self) -> Any:
        try:
            return self._start()
        except NoAnswer as no_answer:
            self.close(gently=False)
            raise AdapterError(
                f"The adapter is broken: it did not answer hello. {no_answer}"
            ) from None

    def _start(self) -> Any:
        self._process = Process(self._command)
        return self._exchange(HELLO, max(_START_FACTOR * self.timeout, TIMEOUT))

    def _fit(self, request: dict[str, Any]) -> Any:
        if self._process is None:
            try:
                if self._handshake(self._start()) != self._first_handshake:
                    raise AdapterError("Its handshake has changed.")
            except AdapterError as error:
                message = f"The adapter did not start again. {error}"
                raise NoAnswer("crash", message, restart=True) from None
        return self._exchange(request, self.timeout)

    def _exchange(self, message: Mapping[str, Any], timeout: float) -> Any:
        assert self._process is not None
        line = self._timed(self._process.exchange, msgspec.json.encode(message) + b"\n", timeout)
        try:
            return json.loads(line, parse_int=_integer)
        except (ValueError, RecursionError):
            start = line[:200].decode(errors="replace").rstrip()
            why = f"It printed a line that is not JSON: {start!r}. Logs belong on standard error."
            raise NoAnswer("malformed", why, restart=True) from None

    def close(self, *, gently: bool = True) -> None:
        process, self._process = self._process, None
        if process:
            process.end(gently=gently)


class FunctionConnection(Connection):
    """A function from a request to its reply. It is sent hello unless `criteria` is given."""

    def __init__(
        self,
        function: Callable[..., Any],
        capabilities: Mapping[str, Any],
        timeout: float = TIMEOUT,
    ) -> None:
        super().__init__(timeout)  # A function cannot be interrupted, but ladders go by its times.
        self._function = function
        self._given = capabilities

    def _hello(self) -> Any:
        name = getattr(self._function, "__name__", type(self._function).__name__)
        try:
            own = {} if "criteria" in self._given else self._function(dict(HELLO))
            return _as_json({"protocol": PROTOCOL, "name": name, **own, **self._given})
        except Exception as error:
            raise AdapterError(
                f"{name} did not answer hello ({error!r}). Say what it offers with criteria=[...]."
            ) from error

    def _fit(self, request: dict[str, Any]) -> Any:
        id = request["id"]
        try:
            reply = self._timed(self._function, request)
        except NoAnswer:
            raise
        except NotImplementedError as error:
            raise NoAnswer("unsupported", str(error)) from None
        except Exception as error:
            raise NoAnswer("error", f"{type(error).__name__}: {error}") from None
        try:
            return {"id": id, **_as_json(reply)}
        except (TypeError, RecursionError) as error:
            raise NoAnswer("malformed", f"The reply is not a dict of plain data: {error}") from None


def _integer(digits: str) -> int | float:
    """JavaScript prints large doubles as integers near them [protocol.numbers]."""
    return int(digits) if abs(float(digits)) < 2**53 else float(digits)


def _as_json(value: Any) -> Any:
    """NumPy's arrays and scalars as Python's, and exact numbers as their text."""

    def plain(each: Any) -> Any:
        if hasattr(each, "tolist"):
            return each.tolist()
        if isinstance(each, Fraction | LogSum):
            return exact_text(each)
        raise TypeError(f"it holds a {type(each).__name__}")

    return msgspec.to_builtins(value, enc_hook=plain)

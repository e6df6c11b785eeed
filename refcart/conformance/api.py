"""`refcart.verify`"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import msgspec

from refcart.auditing.results.baseline import read_baseline
from refcart.conformance.generators.ladders.catalogue import LADDERS
from refcart.conformance.golden.cases import golden_cases
from refcart.conformance.protocol.classes.adapter import class_connection
from refcart.conformance.protocol.classes.parameters import as_factory
from refcart.conformance.protocol.connection import (
    TIMEOUT,
    CommandConnection,
    Connection,
    FunctionConnection,
    checked_timeout,
)
from refcart.conformance.results.saving import read_cases, save_cases
from refcart.conformance.results.verification import Verification
from refcart.conformance.running.plan import EXAMPLES, RESTARTS, Plan
from refcart.conformance.running.run import run
from refcart.errors import InputError, unknown_name
from refcart.formats.documents import Case
from refcart.libraries import bundled_command
from refcart.libraries.dialects import given_dialect
from refcart.parallel import Progress, Workers


class Model(Protocol):
    fit: Any
    predict: Any


Implementation: TypeAlias = str | Sequence[str | Path] | Callable[..., Any] | Model

_HANDSHAKE = ("name", "version", "criteria", "settings", "supports", "dialect", "maxima")


def verify(
    implementation: Implementation | None = None,
    *,
    estimator: Callable[..., Any] | None = None,
    name: str | None = None,
    version: str | None = None,
    criteria: Sequence[str] | None = None,
    settings: Sequence[str] | None = None,
    supports: Sequence[str] | None = None,
    dialect: str | Path | Mapping[str, Any] | None = None,
    discover: bool = False,
    maxima: Mapping[str, int] | None = None,
    shows_tree: bool | None = None,
    python: str | None = None,
    examples: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    properties: Sequence[str] = (),
    golden: bool | None = None,
    cases: Iterable[str | Path] = (),
    baseline: str | Path | None = None,
    fail_on: str = "wrong",
    fail_fast: bool = False,
    save: str | Path | None = None,
    timeout: float = TIMEOUT,
    restarts: int = RESTARTS,
    jobs: int = 1,
    spare_core: bool = True,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Test an implementation on the golden files and on generated cases.

    `implementation` is a class with `fit` and `predict` (or an instance, or a factory), a bundled
    adapter's name, a command as a list, or a function from a request to its reply
    (spec/protocol.md). `estimator` is always taken as a class or a factory. For a class or a
    function, `name` to `maxima` stand in for the handshake.

    A class is judged by its predictions alone, unless it holds its tree as scikit-learn's do. With
    `shows_tree=False`, any implementation is.

    `dialect` is a name, a JSON file or its keys, and overrides any handshake's. With `discover`,
    the dialect is found by probes first, and the result has it as `discovered`.

    With `cases`, only those files are run, unless `examples`, `seconds` or `golden` ask for more.
    Counterexamples are saved only if `save` names a folder. With one job and `spare_core`, a long
    run on a program shares its cases with a second copy of it, if there is a second core.
    """
    files = list(read_cases([cases] if isinstance(cases, str | Path) else cases))
    with_golden = not files if golden is None else golden
    if examples is None and seconds is None:
        are_small = properties and not any(ladder.name in properties for ladder in LADDERS)
        examples = 0 if files else EXAMPLES if are_small else None
    plan = Plan(
        stored=[*files, *(stored_golden_cases() if with_golden else ())],
        examples=examples,
        properties=properties,
        seed=seed,
        seconds=seconds,
        fail_on=fail_on,
        fail_fast=fail_fast,
        baseline=read_baseline(baseline),
        restarts=restarts,
        judges_coverage=with_golden or examples != 0,
        spare_core=spare_core,
        discovers=discover,
    )
    workers = Workers(jobs, scheduler, progress)
    words = name, version, criteria, settings, supports, dialect, maxima
    handshake = dict(zip(_HANDSHAKE, words, strict=True))
    with connect(implementation, estimator, python, timeout, shows_tree, **handshake) as connection:
        result = run(connection, plan, workers)
    if save is not None:
        save_cases(result, save)
    return result


def stored_golden_cases() -> list[Case]:
    """The golden cases that the protocol can carry."""
    return [case for case in golden_cases() if case.doubles]


def connect(
    implementation: Implementation | None = None,
    estimator: Callable[..., Any] | None = None,
    python: str | None = None,
    timeout: float = TIMEOUT,
    shows_tree: bool | None = None,
    **handshake: Any,
) -> Connection:
    """A connection to whatever `verify` was given. `handshake` has its `name` to `maxima`."""
    for key in handshake.keys() - set(_HANDSHAKE):
        raise unknown_name("option", key, _HANDSHAKE)
    capabilities = {key: value for key, value in handshake.items() if value is not None}
    if (implementation is None) == (estimator is None):
        raise InputError("Give one of an adapter's name, a command, a function or an estimator.")
    if python is not None and not isinstance(implementation, str):
        raise InputError("Only a bundled adapter takes a Python. Put yours in the command.")
    dialect = given_dialect(capabilities.pop("dialect")) if "dialect" in capabilities else None
    if factory := as_factory(implementation if estimator is None else estimator) or estimator:
        capabilities |= {} if dialect is None else {"dialect": msgspec.to_builtins(dialect)}
        connection: Connection = class_connection(
            factory, capabilities, checked_timeout(timeout), shows_tree
        )
    else:
        connection = _to_adapter(implementation, capabilities, python, timeout)
        connection.hides_tree = shows_tree is False
    connection.given_dialect = dialect
    return connection


def _to_adapter(
    implementation: Any, capabilities: dict[str, Any], python: str | None, timeout: float
) -> Connection:
    if callable(implementation):
        return FunctionConnection(implementation, capabilities, timeout)
    if capabilities:
        raise InputError(f"A program gives its {next(iter(capabilities))} in its own handshake.")
    if isinstance(implementation, str):
        return CommandConnection(bundled_command(implementation, python), timeout)
    if not isinstance(implementation, Sequence):
        raise InputError(
            f"Cannot verify this {type(implementation).__name__}. A model needs fit and predict."
        )
    return CommandConnection(implementation, timeout)

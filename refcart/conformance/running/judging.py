"""Sending one case to the implementation, with the further requests that it needs."""

from collections.abc import Sequence

from msgspec.structs import replace

from refcart.auditing.results.findings import Finding, passed
from refcart.auditing.results.report import note
from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.follow_ups import (
    HISTORY,
    RELATIONS,
    changed_for,
    compared,
    successors,
    unrelated,
)
from refcart.conformance.generators.queries import queries_for
from refcart.conformance.generators.settings import PRUNING_LIMITS
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import QUERIED, NoAnswer
from refcart.conformance.results.verification import TROUBLES
from refcart.conformance.running.judgement import Judgement
from refcart.formats.documents import Problem

FOLLOW_UPS = (*RELATIONS, HISTORY)
"""The rules that are checked by further requests."""
_MANY_ROWS, _FEW_NODES = 1_000, 100


def judge(connection: Connection, problem: Problem, rules: Sequence[str] = ()) -> Judgement:
    """Send the case and audit the reply. Any `FOLLOW_UPS` among `rules` are checked too."""
    judgement = _judge_as_given(connection, problem, [rule for rule in rules if rule in FOLLOW_UPS])
    if connection.capabilities.shows_tree or HISTORY in rules:
        return judgement
    return _with_tighter_limits(connection, judgement)


def _judge_as_given(
    connection: Connection, problem: Problem, follow_ups: Sequence[str] = ()
) -> Judgement:
    judgement = ask(connection, problem)
    if judgement.no_answer or judgement.report.noted:
        return judgement
    with judgement.catching_errors():
        judgement.audit()
        for rule in follow_ups:
            if rule == HISTORY:
                return _with_history(connection, judgement)
            if connection.capabilities.shows_tree:  # Predictions do not show the leaves' rows.
                _check_relation(connection, judgement, rule)
    return judgement


def ask(connection: Connection, problem: Problem) -> Judgement:
    """The reply, not yet audited. If `queries` is None, a second request has some for its tree."""
    capabilities = connection.capabilities
    judgement = Judgement(problem, capabilities)
    with judgement.catching_errors():
        if not capabilities.shows_tree:
            _ask_for_predictions(connection, judgement)
            return judgement
        judgement.answer = connection.ask(problem)
        if problem.queries is None and capabilities.takes_queries(problem.settings["criterion"]):
            _ask_again_with_queries(connection, judgement)
        if not judgement.problem.queries:
            judgement.answer = replace(judgement.answer, **dict.fromkeys(QUERIED.values()))
    return judgement


def _ask_again_with_queries(connection: Connection, judgement: Judgement) -> None:
    """An implementation that refuses missing values in queries is asked without them."""
    problem, capabilities = judgement.problem, connection.capabilities
    every = queries_for(judgement.followed(), problem.X, capabilities.has("missing"))
    every = every[: capabilities.most("queries")]
    whole = [row for row in every if None not in row]
    for queries in [every] if whole == every else [every, whole]:
        judgement.problem = replace(problem, queries=queries)
        try:
            judgement.answer = connection.ask(judgement.problem)
            return
        except NoAnswer as no_answer:
            if no_answer.kind != "unsupported":
                raise
    judgement.problem = problem


def _ask_for_predictions(connection: Connection, judgement: Judgement) -> None:
    """One request has the table and all the queries [protocol.predictions]."""
    judgement.problem = replace(judgement.problem, queries=judgement.problem.queries or [])
    every = judgement.unseen.queries(judgement.problem, connection.capabilities)
    judgement.all_queries = every
    try:
        judgement.answer = connection.ask(judgement.sent)
    except NoAnswer as no_answer:
        whole = [row for row in every if None not in row]
        if no_answer.kind != "unsupported" or whole in ([], every):
            raise
        judgement.all_queries = whole
        judgement.answer = connection.ask(judgement.sent)


def _with_tighter_limits(connection: Connection, judgement: Judgement) -> Judgement:
    """Fit the table again under a limit, so that no later split hides a poor one [protocol.stump].

    That fit is returned if it is worse.
    """
    if judgement.answer is None or judgement.failures():
        return judgement
    problem, has = judgement.problem, connection.capabilities.has
    stumps = {"max_depth": 1, "max_leaf_nodes": 2, "min_samples_split": len(problem.y)}
    limits = [(name, stumps[name]) for name in filter(has, stumps)][:1]
    if len(problem.y) > _MANY_ROWS and 3 < judgement.n_nodes < _FEW_NODES and has("max_depth"):
        limits.append(("max_depth", max(judgement.followed().depths)))
    kept = {name: value for name, value in problem.settings.items() if name not in PRUNING_LIMITS}
    for name, limit in (pair for pair in limits if pair not in problem.settings.items()):
        tighter = replace(problem, settings=kept | {name: limit}, queries=[])
        seconds, other = connection.seconds, _judge_as_given(connection, tighter)
        connection.seconds = seconds  # A ladder goes by the time of the whole fit.
        if other.status in ("wrong", *TROUBLES) or other.status == "harmful" != judgement.status:
            return other
    return judgement


def _check_relation(connection: Connection, judgement: Judgement, rule: str) -> None:
    """Fit the changed table too, and note whether its rows fall into the same leaves."""
    changed, sources = changed_for(rule, CaseData.of(judgement.problem)) or (None, ())
    if changed is None or connection.capabilities.excess(problem := changed.problem()):
        return
    other = judge(connection, problem)
    if other.no_answer and other.no_answer.kind != "unsupported":
        judgement.problem = other.problem
        raise other.no_answer
    if other.answer:
        trees = judgement.followed(), other.followed()
        note(judgement.report, [compared(rule, trees, sources)])


def _with_history(connection: Connection, judgement: Judgement) -> Judgement:
    """Fit tables that each differ from the last in one part [protocol.history].

    If one fails whatever came before it, that is an ordinary finding, and is returned instead.
    """
    data, finding = CaseData.of(judgement.problem), passed(HISTORY)
    if judgement.failures():
        return judgement
    for part, successor in successors(data):
        if not successor.can_be_fitted or connection.capabilities.excess(successor.problem()):
            continue
        other = _judge_as_given(connection, successor.problem())
        if not (failures := other.failures()):
            continue
        ask(connection, unrelated(data).problem())
        if (again := _judge_as_given(connection, other.problem)).failures():
            return again
        message = (
            f"Right after a request that differed only in its {part}, the reply was wrong. After "
            "an unrelated request it was right. So it depends on earlier requests, or on chance. "
            f"The wrong reply: {failures[0].message}"
        )
        finding = Finding(HISTORY, "wrong", "stale-state", message)
        break
    note(judgement.report, [finding])
    return judgement

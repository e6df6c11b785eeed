"""One case: ask the implementation, and have the audit judge its answer."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import Any

from msgspec.structs import replace

from refcart.auditing.audit import audit_table
from refcart.auditing.case import AuditCase
from refcart.auditing.following import Followed
from refcart.auditing.results.findings import Finding, Verdict
from refcart.auditing.results.report import Report
from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.histories import HISTORY, successors, unrelated
from refcart.conformance.generators.queries import queries_for
from refcart.conformance.generators.relations import RELATIONS, changed_for, compared
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.dimensions import OF_THE_TABLE
from refcart.conformance.protocol.messages import PARTS, QUERIED, NoAnswer
from refcart.conformance.results.verification import TROUBLES, FindingKind, Status
from refcart.conformance.running.predicting import UnseenTree, tightened
from refcart.conformance.running.well_scaled import capped, is_close_call, is_well_scaled, unexcused
from refcart.data.table import Cells
from refcart.errors import InputError, LimitError, UndecidedError
from refcart.formats.documents import Answer, Dialect, Problem, TreeDocument
from refcart.formats.reading import read_problem, read_rows
from refcart.libraries.defects import defects_of

TROUBLE = "protocol.trouble"
FOLLOW_UPS = (*RELATIONS, HISTORY)
"""The rules that are checked by further requests."""

_FEW_CELLS = 200
_MOST_NODES_WITH_PATH = 5_000
"""A path takes three times as long to audit as its tree. `refcart audit` has no such limit."""


@dataclass
class Judgement:
    problem: Problem
    """As it was last sent, with its queries; but without `all_queries`."""
    answer: Answer | None = None
    """If the tree is not shown, it has one that gives these predictions, or one with no nodes."""
    report: Report = field(default_factory=Report)
    no_answer: NoAnswer | None = None
    all_queries: list[list[Any]] | None = None
    """All the queries that were sent, if the tree is not shown."""
    unseen: UnseenTree | None = None

    @property
    def sent(self) -> Problem:
        return (
            self.problem
            if self.all_queries is None
            else replace(self.problem, queries=self.all_queries)
        )

    @property
    def status(self) -> Status:
        return self.no_answer.kind if self.no_answer else self.report.verdict

    @property
    def checks(self) -> Counter[tuple[str, Verdict]]:
        return Counter() if self.no_answer else +self.report.checks

    @property
    def search(self) -> str:
        """The two give one answer. The plain one has less to set up, and less to go wrong."""
        work = OF_THE_TABLE["cells"](self.problem) * OF_THE_TABLE["outputs"](self.problem)
        return "plain" if work <= _FEW_CELLS else "fast"

    def findings(self, lesser: bool = True) -> dict[FindingKind, Finding]:
        """The first finding of each kind. A missing answer is one of `protocol.trouble`.

        Without `lesser`, the ties and roundings that were counted in bulk are not worded.
        """
        if self.no_answer:
            kind = self.no_answer.kind
            finding = Finding(TROUBLE, "unchecked", kind, str(self.no_answer))
            return {FindingKind(TROUBLE, kind, kind, None): finding}
        bulk = (f for group in self.report.groups if lesser for f in islice(group.findings(), 1))
        noted = [*self.report.noted, *bulk]
        listed = reversed(Report(noted=noted).listed(len(noted)))
        return {
            FindingKind(each.rule, each.cause, each.verdict, each.known): each for each in listed
        }

    def failures(self) -> list[Finding]:
        """The findings that are `wrong` or trouble, and no known defect."""
        found = self.findings(lesser=False)
        return [finding for kind, finding in found.items() if kind.is_failure and not kind.known]

    @cached_property
    def well_scaled(self) -> bool:
        return is_well_scaled(self.problem)

    def dialect(self, capabilities: Capabilities) -> Dialect:
        """The declared dialect, as it counts on this table."""
        return capped(capabilities.dialect) if self.well_scaled else capabilities.dialect

    def case(self, capabilities: Capabilities) -> AuditCase:
        sample, dialect = capabilities.sample(self.problem), self.dialect(capabilities)
        answer = self.answer or Answer(tree=TreeDocument(nodes=[]))
        return AuditCase(sample, dialect, answer, self.search, report=self.report)

    def followed(self, capabilities: Capabilities, name: str = "tree") -> Followed:
        """The answer's `tree` or `unpruned`, with the rows that reach each node."""
        return Followed(self.case(capabilities), getattr(self.answer, name), name)

    def note(self, finding: Finding) -> None:
        self.report.checks[finding.rule, finding.verdict] += 1
        if finding.verdict != "exact":
            self.report.noted.append(finding)


def judge(connection: Connection, problem: Problem, relations: Sequence[str] = ()) -> Judgement:
    judgement = _judge_as_given(connection, problem, relations)
    is_unseen = judgement.all_queries is not None and HISTORY not in relations
    return _with_tighter_limits(connection, judgement) if is_unseen else judgement


def _with_tighter_limits(connection: Connection, judgement: Judgement) -> Judgement:
    """A further fit of the table takes its place if that fails, or does harm [protocol.stump]."""
    if judgement.answer is None or judgement.failures():
        return judgement
    for problem in tightened(judgement.problem, judgement.answer, connection.capabilities):
        seconds, other = connection.seconds, _judge_as_given(connection, problem)
        connection.seconds = seconds  # A ladder goes by the time of the whole fit.
        if other.status in ("wrong", *TROUBLES) or other.status == "harmful" != judgement.status:
            return other
    return judgement


def _judge_as_given(
    connection: Connection, problem: Problem, relations: Sequence[str] = ()
) -> Judgement:
    judgement, capabilities = ask(connection, problem), connection.capabilities
    if judgement.no_answer or judgement.report.noted:
        return judgement
    with _noting_errors(judgement):
        _judge_answer(judgement, capabilities)
        for rule in relations:
            if rule == HISTORY:
                return _with_history(connection, judgement)
            if capabilities.shows_tree:  # Predictions do not say which rows share a leaf.
                _relate(connection, judgement, rule)
    return judgement


def rejudged(judgement: Judgement, capabilities: Capabilities) -> Judgement:
    """The same reply under another dialect. No request is sent."""
    if judgement.no_answer or (answer := judgement.answer) is None:
        return judgement
    if not capabilities.shows_tree:
        answer = replace(answer, tree=TreeDocument(nodes=[]), unpruned=None)
    again = Judgement(judgement.problem, answer, all_queries=judgement.all_queries)
    with _noting_errors(again):
        _judge_answer(again, capabilities)
    return again


def _judge_answer(judgement: Judgement, capabilities: Capabilities) -> None:
    problem, answer = judgement.problem, judgement.answer
    assert answer is not None
    if judgement.all_queries is None:
        queries = read_rows(problem.queries, len(problem.columns)) if problem.queries else None
        judgement.report = _audited(judgement, capabilities, answer, queries)
    else:
        unseen = _unseen(judgement, capabilities)
        judgement.answer, judgement.report = unseen.judged(judgement.all_queries, answer)
    if judgement.well_scaled:
        _withdraw_excuses(judgement, capabilities)
    for finding in _left_out(judgement, capabilities):
        judgement.note(finding)


def _unseen(judgement: Judgement, capabilities: Capabilities) -> UnseenTree:
    if judgement.unseen is None:
        audit = partial(_audited, Judgement(judgement.problem), capabilities)
        judgement.unseen = UnseenTree(judgement.case(capabilities), audit)
    return judgement.unseen


def ask(connection: Connection, problem: Problem) -> Judgement:
    """The answer, not yet audited. If `queries` is None, a second request has some for its tree."""
    judgement, criterion = Judgement(problem), problem.settings["criterion"]
    with _noting_errors(judgement):
        if not connection.capabilities.shows_tree:
            _ask_with_probes(connection, judgement)
            return judgement
        judgement.answer = connection.ask(problem)
        if problem.queries is None and connection.capabilities.takes_queries(criterion):
            _ask_with_queries(connection, judgement)
        if not judgement.problem.queries:
            judgement.answer = replace(judgement.answer, **dict.fromkeys(QUERIED.values()))
    return judgement


@contextlib.contextmanager
def _noting_errors(judgement: Judgement) -> Iterator[None]:
    try:
        yield
    except NoAnswer as no_answer:
        judgement.no_answer = no_answer
    except (LimitError, UndecidedError) as error:
        judgement.note(Finding("protocol.reply", "unchecked", "beyond-limits", str(error)))
    except InputError as error:
        judgement.no_answer = NoAnswer("malformed", f"The answer is malformed. {error}")


def _ask_with_queries(connection: Connection, judgement: Judgement) -> None:
    """An implementation that refuses missing values in queries is asked without them."""
    problem, capabilities = judgement.problem, connection.capabilities
    every = queries_for(judgement.followed(capabilities), problem.X, capabilities.has("missing"))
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


def _ask_with_probes(connection: Connection, judgement: Judgement) -> None:
    """One request has the table and all the queries [protocol.predictions]."""
    capabilities = connection.capabilities
    judgement.problem = replace(judgement.problem, queries=judgement.problem.queries or [])
    judgement.all_queries = _unseen(judgement, capabilities).queries(
        judgement.problem, capabilities
    )
    try:
        judgement.answer = connection.ask(judgement.sent)
    except NoAnswer as no_answer:
        whole = [row for row in judgement.all_queries if None not in row]
        if no_answer.kind != "unsupported" or len(whole) in (0, len(judgement.all_queries)):
            raise
        judgement.all_queries = whole
        judgement.answer = connection.ask(judgement.sent)


def _audited(
    judgement: Judgement,
    capabilities: Capabilities,
    answer: Answer,
    queries: Sequence[Cells] | None,
) -> Report:
    problem = judgement.problem
    if _has_long_path(answer):
        answer = replace(answer, path=None, selection=None)
    return audit_table(
        read_problem(problem),
        answer,
        problem.settings,
        judgement.dialect(capabilities),
        queries=queries,
        folds=problem.folds,
        search=judgement.search,
        defects=defects_of(capabilities.handshake.name, capabilities.handshake.version),
    )


def _has_long_path(answer: Answer) -> bool:
    return answer.path is not None and len(answer.tree.nodes) > _MOST_NODES_WITH_PATH


def _withdraw_excuses(judgement: Judgement, capabilities: Capabilities) -> None:
    """On a well-scaled table, harm is `wrong` unless it was a close call [protocol.allowance]."""
    report = judgement.report
    for index, finding in enumerate(report.noted):
        if finding.verdict == "wrong" or (
            finding.verdict == "harmful"
            and not is_close_call(finding, judgement.followed(capabilities, finding.tree))
        ):
            report.noted[index] = unexcused(finding, capabilities.dialect)
            report.checks[finding.rule, finding.verdict] -= 1
            report.checks[finding.rule, "wrong"] += 1
            if finding.tree == "tree" and finding.node is not None:
                report.node_verdicts[finding.node] = "wrong"


def _left_out(judgement: Judgement, capabilities: Capabilities) -> Iterator[Finding]:
    """[protocol.reply] Only the implementation knows whether pruning removed anything."""
    if judgement.answer and _has_long_path(judgement.answer):
        message = f"The path of a tree of over {_MOST_NODES_WITH_PATH:,} nodes is not audited here."
        yield Finding("protocol.reply", "unchecked", "long-path", message)
    for word in capabilities.parts_due(judgement.problem):
        if word != "unpruned" and getattr(judgement.answer, PARTS[word]) is None:
            message = f"The handshake offers {word}, and the reply has no {PARTS[word]}."
            yield Finding("protocol.reply", "unchecked", f"no-{word.replace('_', '-')}", message)


def _relate(connection: Connection, judgement: Judgement, rule: str) -> None:
    """Fit the changed table too, and note whether its rows are divided alike."""
    changed = changed_for(rule, CaseData.of(judgement.problem))
    if changed is None or judgement.answer is None:
        return
    if connection.capabilities.excess(problem := changed.data.problem()):
        return
    other = judge(connection, problem)
    if other.no_answer and other.no_answer.kind != "unsupported":
        judgement.problem = other.problem
        raise other.no_answer
    if other.answer:
        trees = judgement.followed(connection.capabilities), other.followed(connection.capabilities)
        judgement.note(compared(rule, trees, changed.sources))


def _with_history(connection: Connection, judgement: Judgement) -> Judgement:
    """Fit tables that each differ from the last in one part [protocol.history].

    One that fails whatever came before it has an ordinary finding, and is returned instead.
    """
    data = CaseData.of(judgement.problem)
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
        judgement.note(Finding(HISTORY, "wrong", "stale-state", message))
        return judgement
    judgement.note(Finding(HISTORY, "exact", "", ""))
    return judgement

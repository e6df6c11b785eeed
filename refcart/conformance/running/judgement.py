"""One case with the implementation's reply, and the audit's verdict on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice

from msgspec.structs import replace

from refcart.auditing.audit import audit_table
from refcart.auditing.case import AuditCase
from refcart.auditing.following import Followed
from refcart.auditing.results.findings import Finding, worst_first
from refcart.auditing.results.report import Report, note
from refcart.cart.sample import Sample
from refcart.conformance.generators.queries import Query
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.dimensions import OF_THE_TABLE
from refcart.conformance.protocol.messages import PARTS, NoAnswer
from refcart.conformance.results.verification import FindingKind, Status
from refcart.conformance.running.predicting import UnseenTree
from refcart.conformance.running.well_scaled import capped, is_close_call, is_well_scaled, unexcused
from refcart.data.table import Table
from refcart.errors import InputError, LimitError, UndecidedError
from refcart.formats.documents import Answer, Dialect, Problem, TreeDocument
from refcart.formats.reading import read_problem, read_rows
from refcart.libraries import defects_of

TROUBLE = "protocol.trouble"

_FEW_CELLS = 200
_MOST_NODES_WITH_PATH = 5_000
"""A path takes three times as long to audit as its tree. `refcart audit` has no such limit."""


@dataclass
class Judgement:
    problem: Problem
    """As it was last sent, with its own queries."""
    capabilities: Capabilities
    answer: Answer | None = None
    """If the tree is not shown, it has one that gives these predictions, or one with no nodes."""
    report: Report = field(default_factory=Report)
    no_answer: NoAnswer | None = None
    all_queries: list[Query] | None = None
    """If the tree is not shown: the case's own queries and those that refcart added."""

    @property
    def sent(self) -> Problem:
        if self.all_queries is None:
            return self.problem
        return replace(self.problem, queries=self.all_queries)

    @property
    def status(self) -> Status:
        return self.no_answer.kind if self.no_answer else self.report.verdict

    @property
    def restarts(self) -> int:
        """How many restarts of the adapter its reply counts as."""
        return self.no_answer.cost if self.no_answer else 0

    @property
    def n_nodes(self) -> int:
        return len(self.answer.tree.nodes) if self.answer else 0

    def findings(self, minor: bool = True) -> dict[FindingKind, Finding]:
        """The first finding of each kind. A missing answer is one of `protocol.trouble`.

        Without `minor`, the ties and roundings that the audit only counted are left out.
        """
        if self.no_answer:
            kind = self.no_answer.kind
            finding = Finding(TROUBLE, "unchecked", kind, str(self.no_answer))
            return {FindingKind(TROUBLE, kind, kind, None): finding}
        bulk = (f for group in self.report.groups if minor for f in islice(group.findings(), 1))
        listed = reversed(worst_first([*self.report.noted, *bulk]))
        return {FindingKind.of(finding): finding for finding in listed}

    def failures(self) -> list[Finding]:
        """The findings that are `wrong` or have no answer, and are no known defect."""
        found = self.findings(minor=False)
        return [finding for kind, finding in found.items() if kind.is_failure and not kind.known]

    @cached_property
    def well_scaled(self) -> bool:
        return is_well_scaled(self.problem)

    @cached_property
    def _table(self) -> Table:
        return read_problem(self.problem)

    @property
    def _dialect(self) -> Dialect:
        """The declared dialect, with its epsilons capped if the table is well-scaled."""
        return capped(self.capabilities.dialect) if self.well_scaled else self.capabilities.dialect

    @property
    def _search(self) -> str:
        """Both searches give the same answer. The plain one is quicker on a small table."""
        work = OF_THE_TABLE["cells"](self.problem) * OF_THE_TABLE["outputs"](self.problem)
        return "plain" if work <= _FEW_CELLS else "fast"

    def _audit_case(self) -> AuditCase:
        sample = Sample(self._table, self.capabilities.settings_for(self.problem.settings))
        answer = self.answer or Answer(tree=TreeDocument(nodes=[]))
        return AuditCase(sample, self._dialect, answer, self._search, report=self.report)

    def _auditor(self) -> Callable[..., Report]:
        """`audit_table` for this case. It still needs the `answer` and the `queries`."""
        handshake = self.capabilities.handshake
        return partial(
            audit_table,
            self._table,
            settings=self.problem.settings,
            dialect=self._dialect,
            folds=self.problem.folds,
            search=self._search,
            defects=defects_of(handshake.name, handshake.version),
        )

    def followed(self, name: str = "tree") -> Followed:
        """The answer's `tree` or `unpruned`, with the rows that reach each node."""
        return Followed(self._audit_case(), getattr(self.answer, name), name)

    @cached_property
    def unseen(self) -> UnseenTree:
        """The search for the tree, if that is not shown."""
        return UnseenTree(self._audit_case(), self._auditor())

    @contextmanager
    def catching_errors(self) -> Iterator[None]:
        """Keep whatever goes wrong in asking or auditing as this case's result."""
        try:
            yield
        except NoAnswer as no_answer:
            self.no_answer = no_answer
        except (LimitError, UndecidedError) as error:
            self._leave_unchecked("beyond-limits", str(error))
        except InputError as error:
            self.no_answer = NoAnswer("malformed", f"The answer is malformed. {error}")

    def audit(self) -> None:
        """Fill in `report`, once there is an answer."""
        problem, answer = self.problem, self.answer
        assert answer is not None
        has_long_path = answer.path is not None and self.n_nodes > _MOST_NODES_WITH_PATH
        if self.all_queries is None:
            queries = read_rows(problem.queries, len(problem.columns)) if problem.queries else None
            audited = replace(answer, path=None, selection=None) if has_long_path else answer
            self.report = self._auditor()(audited, queries=queries)
        else:
            self.answer, self.report = self.unseen.judged(self.all_queries, answer)
        if self.well_scaled:
            self._withdraw_excuses()
        if has_long_path:
            why = f"The path of a tree of over {_MOST_NODES_WITH_PATH:,} nodes is not audited here."
            self._leave_unchecked("long-path", why)
        for word in self.capabilities.parts_due(problem):
            # Only the implementation knows whether pruning removed anything [protocol.reply].
            if word != "unpruned" and getattr(self.answer, PARTS[word]) is None:
                why = f"The handshake offers {word}, and the reply has no {PARTS[word]}."
                self._leave_unchecked(f"no-{word.replace('_', '-')}", why)

    def under(self, dialect: Dialect) -> "Judgement":
        """The same reply, audited under another dialect. No request is sent."""
        if self.no_answer or (answer := self.answer) is None:
            return self
        if not self.capabilities.shows_tree:
            answer = replace(answer, tree=TreeDocument(nodes=[]), unpruned=None)
        capabilities = self.capabilities.under(dialect)
        again = Judgement(self.problem, capabilities, answer, all_queries=self.all_queries)
        with again.catching_errors():
            again.audit()
        return again

    def _leave_unchecked(self, cause: str, message: str) -> None:
        note(self.report, [Finding("protocol.reply", "unchecked", cause, message)])

    def _withdraw_excuses(self) -> None:
        """On a well-scaled table, harm is `wrong`, except a close call [protocol.allowance]."""
        report = self.report
        for index, finding in enumerate(report.noted):
            if finding.verdict == "wrong" or (
                finding.verdict == "harmful"
                and not is_close_call(finding, self.followed(finding.tree))
            ):
                report.noted[index] = unexcused(finding, self.capabilities.dialect)
                report.checks[finding.rule, finding.verdict] -= 1
                report.checks[finding.rule, "wrong"] += 1
                if finding.tree == "tree" and finding.node is not None:
                    report.node_verdicts[finding.node] = "wrong"

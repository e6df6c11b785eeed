"""Judging each listing of a claims file, on its rows if they are given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from msgspec import structs

from refcart.auditing.case import AuditCase
from refcart.auditing.following import Followed
from refcart.cart.sample import Sample
from refcart.data.table import is_missing
from refcart.errors import InputError, located
from refcart.formats.files import read_text
from refcart.formats.tables import Data
from refcart.libraries.xgboost.dump import is_dump
from refcart.worked.claims_file import Listing, read_table_of, settings_text
from refcart.worked.listings.assumptions import Assumptions, assumptions
from refcart.worked.listings.consistency import NodeSums, conditions, judge_alone, printed_risks
from refcart.worked.listings.cp_table import cp_results
from refcart.worked.listings.cross_validation import with_folds
from refcart.worked.listings.following import Visit, follow, visit_results
from refcart.worked.listings.model import Listed, TableView
from refcart.worked.listings.program_table import table_as_seen
from refcart.worked.listings.reading import read_listings
from refcart.worked.listings.tree_numbers import tree_results
from refcart.worked.listings.unchecked_numbers import unchecked_results
from refcart.worked.results import ListingSummary, PathRow, Result, doubted
from refcart.worked.risk_tree import RiskTree
from refcart.worked.sources import Source
from refcart.worked.ties import TieBreaks
from refcart.worked.typos import with_typos


def judge_listings(source: Source) -> tuple[list[Result], list[ListingSummary]]:
    """A text with several trees counts as that many listings."""
    results: list[Result] = []
    summaries = []
    for number, keys in enumerate(source.file.listing, 1):
        with located(f"listing {number}"):
            for own, summary in _judge_entry(source, read_table_of(Listing, keys)):
                summaries.append(summary)
                results += [replace(each, listing=len(summaries)) for each in own]
    return results, summaries


def _judge_entry(source: Source, entry: Listing) -> list[tuple[list[Result], ListingSummary]]:
    if (entry.text is None) == (entry.file is None):
        raise InputError("Give either text or file.")
    text = entry.text or "" if entry.file is None else read_text(source.folder / entry.file)
    if is_dump(text):
        # A boosted model is no CART, and has its own audit, which is loaded only when needed.
        from refcart.worked.listings.boosted import judge_dump

        if source.file.data is None:
            raise InputError("A dump of XGBoost's trees needs its rows: give --data and --target.")
        return [judge_dump(text, source.table(None), source.file.settings | entry.settings)]
    trees = read_listings(text, entry.digits or source.file.digits)
    return [_judge_tree(source, entry, listed) for listed in trees]


def _judge_tree(
    source: Source, entry: Listing, listed: Listed
) -> tuple[list[Result], ListingSummary]:
    if not (listed.nodes or listed.cp_table or listed.tree_numbers or listed.root_error):
        raise InputError("The table has no rows.")
    assumed = assumptions(listed, entry, source)
    if source.file.data is None:
        results, tree = judge_alone(listed, assumed)
        basis, reason = "without its data", "It needs the rows: give the data."
    else:
        results, tree, guessed = _judge_on_rows(listed, assumed, source)
        basis = f"with {settings_text({**assumed.given, **guessed})}"
        reason = "It needs rows that could not be followed down the tree."
        if not listed.is_whole:
            reason = "It needs branches that were not printed."
    if not listed.nodes:
        reason = "It needs the tree: add print(fit) to the listing."
    results[:0] = conditions(listed)
    results += list(unchecked_results(listed, results, reason))
    basis += f", printed to {listed.digits} digits" if listed.digits else ""
    summary = ListingSummary(listed.program.name, basis)
    if tree and not any(node.truncated for node in listed.nodes):
        path = tuple(PathRow(step.alpha, step.cp, step.leaves) for step in tree.path)
        summary = replace(summary, path=path, path_is_exact=not tree.errors)
    return list(map(with_typos, results)), summary


class _Judged(NamedTuple):
    results: list[Result]
    tree: RiskTree | None
    guessed: Mapping[str, str]
    """What had to be guessed about the table, for the report."""


def _judge_on_rows(listed: Listed, assumed: Assumptions, source: Source) -> _Judged:
    """The outcome under the first view of the table in which nothing is wrong, or the closest."""
    data = source.data(listed.task, bool(listed.program.drops_rows))
    table, rows = table_as_seen(listed, data.table)
    is_weight = listed.program.dialect.limits == "weight" and table.weights is not None
    if (n := listed.confirmed_rows) not in (None, table.n_rows) and not is_weight:
        raise InputError(
            f"The tree was fitted to {int(n or 0):,} rows, and the table has {table.n_rows:,}. "
            "Give just the rows that it was fitted to."
        )
    counts = {"rows": table.n_rows, "columns": len(table.columns)}
    counts |= {"classes": len(table.targets[0].levels)}
    if deleted := data.dropped + data.table.n_rows - table.n_rows:
        counts["deleted rows"] = deleted
    folds = _folds(source.file.folds, data)
    judge = partial(_judge_view, listed, assumed, counts, folds and [folds[row] for row in rows])
    views = listed.program.views or (lambda *_: iter([TableView(table)]))
    best = judge(next(views(listed, table, "")))
    wrong_subjects = "\n".join(f"{r.subject}: {r.printed}" for r in _unexplained(best.results))
    if wrong_subjects:
        others = map(judge, islice(views(listed, table, wrong_subjects), 1, None))
        best = _closest(chain([best], others))
    if table.targets[0].name != data.table.targets[0].name:
        return best._replace(guessed={**best.guessed, "target": table.targets[0].name})
    return best


def _folds(given: object, data: Data) -> list[Any] | None:
    """Each row's fold, if the user gave that."""
    if given == "loo":
        return list(range(data.table.n_rows))
    if isinstance(given, list) and len(given) != data.table.n_rows:
        raise InputError(f"folds has {len(given)} entries for {data.table.n_rows} rows.")
    return given if isinstance(given, list) else data.folds


def _judge_view(
    listed: Listed,
    assumed: Assumptions,
    counts: dict[str, int],
    folds: Sequence[Any] | None,
    view: TableView,
) -> _Judged:
    sample = Sample(view.table, assumed.settings)
    # refcart drops the rows of weight 0, whatever the program does with them.
    dialect = structs.replace(listed.program.dialect, zero_weight="drop")
    case = AuditCase(sample, dialect, folds=folds)
    visits: list[Visit] = []
    if listed.nodes:
        visits = follow(listed, case, view)
        results, tree = list(visit_results(listed, visits)), _exact_risks(listed, visits)
        if tree is None:
            if listed.nodes[0].n and any(visit.doubt for visit in visits):
                results += NodeSums(listed, assumed, may_strand=True).results()
            visits, tree = [], printed_risks(listed, assumed)
        of_table = list(cp_results(listed, tree, sample.table.n_rows, assumed.counts_rows))
    else:
        results, tree, of_table = [], None, _cp_table_alone(listed, sample, assumed.counts_rows)
    if folds:
        of_table = with_folds(Followed(case, listed.document), listed, of_table)
    return _Judged([*results, *of_table, *tree_results(listed, counts, visits)], tree, view.assumed)


def _exact_risks(listed: Listed, visits: Sequence[Visit]) -> RiskTree | None:
    """None unless the rows of every node are known."""
    known = {visit.index: visit.at.node for visit in visits if not visit.doubt}
    if sum(bool(node.n) for node in known.values()) < len(listed.nodes):
        return None
    risks = [known[index].prune_risk for index in sorted(known)]
    return RiskTree([], listed.shape, risks, known[0].weight)


def _cp_table_alone(listed: Listed, sample: Sample, counts_rows: bool) -> list[Result]:
    """The output of printcp without its tree, against each lawful tree of the rows."""

    def against(tree: RiskTree | None) -> _Judged:
        return _Judged(list(cp_results(listed, tree, sample.table.n_rows, counts_rows)), tree, {})

    alone = against(None).results
    if not alone or any(is_missing(cells).any() for cells in sample.table.X):
        return alone
    as_rpart = sample.with_limits(zero_gain="stop")
    ties = TieBreaks(lambda grow: RiskTree.grown(as_rpart, grow(as_rpart)), len(sample.rows))
    closest = _closest(map(against, ties)).results
    reason = "Too many splits tie to try every tree. Add print(fit) to the listing."
    sure = {each.subject for each in alone if each.status == "wrong"}
    return [r if ties.covers_all or r.subject in sure else doubted(r, reason) for r in closest]


def _closest(outcomes: Iterable[_Judged]) -> _Judged:
    """The first outcome with the fewest unexplained results. One that has none ends the search."""
    tried = []
    for outcome in outcomes:
        if not _unexplained(outcome.results):
            return outcome
        tried.append(outcome)
    return min(tried, key=lambda each: len(_unexplained(each.results)))


def _unexplained(results: list[Result]) -> list[Result]:
    """The results that are wrong, and not because of a known defect of the program."""
    wrong = (result for result in results if result.status == "wrong")
    return [r for r in wrong if all(slip.name != "known_defect" for slip in r.slips)]

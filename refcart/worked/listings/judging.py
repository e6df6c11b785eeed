"""From the listings of a file to their results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from msgspec import structs

from refcart.auditing.case import AuditCase
from refcart.auditing.following import Followed
from refcart.cart.pruning.path import Path
from refcart.cart.sample import Sample
from refcart.data.table import Table, is_missing
from refcart.errors import InputError, located
from refcart.formats.documents import NodeDocument, TreeDocument
from refcart.formats.files import read_text
from refcart.libraries.xgboost.dump import is_dump
from refcart.worked.claims_file import Listing, read_table_of, settings_text
from refcart.worked.listings import consistency
from refcart.worked.listings.assumptions import assumptions
from refcart.worked.listings.binding import table_as_seen
from refcart.worked.listings.cp_table import Losses, cp_results
from refcart.worked.listings.cross_validation import with_folds
from refcart.worked.listings.following import Visit, follow, visit_results
from refcart.worked.listings.model import Listed, View
from refcart.worked.listings.reading import read_listings
from refcart.worked.listings.remainder import remaining_results
from refcart.worked.listings.totals import total_results
from refcart.worked.results import ListingSummary, PathRow, Result, doubted, uncheckable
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
            entry = read_table_of(Listing, keys)
            if (entry.text is None) == (entry.file is None):
                raise InputError("Give either text or file.")
            text = entry.text if entry.file is None else read_text(source.folder / entry.file)
            if is_dump(text or ""):
                own, summary = _judge_dump(source, entry, text or "")
                summaries.append(summary)
                results += [replace(each, listing=len(summaries)) for each in own]
                continue
            for listed in read_listings(text or "", entry.digits or source.file.digits):
                if not (listed.nodes or listed.table or listed.totals or listed.root_error):
                    raise InputError("The table has no rows.")
                own, summary = _ListingJudge(source, entry, listed).judge()
                summaries.append(summary)
                results += [replace(with_typos(r), listing=len(summaries)) for r in own]
    return results, summaries


def _judge_dump(source: Source, entry: Listing, text: str) -> tuple[list[Result], ListingSummary]:
    from refcart.worked.listings.boosted import judge_dump

    if source.file.data is None:
        raise InputError("A dump of XGBoost's trees needs its rows: give --data and --target.")
    return judge_dump(text, source.table(None), source.file.settings | entry.settings)


class _Outcome(NamedTuple):
    results: list[Result]
    losses: Losses | None
    assumed: Mapping[str, Any] = {}


class _ListingJudge:
    """One listing, with the settings and the rows that go with it."""

    def __init__(self, source: Source, entry: Listing, listed: Listed) -> None:
        self._source, self._listed = source, listed
        self._classes = [str(label) for label in source.file.classes or ()]
        self._assumed = assumptions(listed, entry, source)

    def judge(self) -> tuple[list[Result], ListingSummary]:
        listed, has_data = self._listed, self._source.file.data is not None
        results, tree, more = self._with_data() if has_data else self._without_data()
        results[:0] = consistency.conditions(listed)
        reason = "It needs the rows: give the data."
        if not listed.nodes:
            reason = "It needs the tree: add print(fit) to the listing."
        elif has_data and not listed.is_whole:
            reason = "It needs branches that were not printed."
        elif has_data:
            reason = "It needs rows that could not be followed down the tree."
        results += list(remaining_results(listed, results, reason))
        assumed = (
            f"with {settings_text(self._assumed.given | dict(more))}"
            if has_data
            else "without its data"
        )
        assumed += f", printed to {listed.digits} digits" if listed.digits else ""
        if tree is None or any(node.truncated for node in listed.nodes):
            return results, ListingSummary(listed.program.name, assumed)
        path = Path(tree.shape, [loss / tree.weight for loss in tree.losses])
        rows = tuple(PathRow(step.alpha, step.cp, step.leaves) for step in path)
        return results, ListingSummary(listed.program.name, assumed, rows, tree.is_exact)

    def _with_data(self) -> _Outcome:
        """Under the first view of the table in which nothing is wrong, or else the closest."""
        listed, file = self._listed, self._source.file
        data = self._source.data(listed.task, bool(listed.program.drops))
        table, rows = table_as_seen(listed, data.table)
        is_weight = listed.program.dialect.limits == "weight" and table.weights is not None
        if (n := listed.agreed_rows) not in (None, table.n_rows) and not is_weight:
            raise InputError(
                f"The tree was fitted to {int(n or 0):,} rows, and the table has {table.n_rows:,}. "
                "Give just the rows that it was fitted to."
            )
        counts = {"rows": table.n_rows, "columns": len(table.columns)}
        counts |= {"classes": len(table.targets[0].levels)}
        if deleted := data.dropped + data.table.n_rows - table.n_rows:
            counts["deleted rows"] = deleted
        folds: list[Any] | None = file.folds if isinstance(file.folds, list) else data.folds
        folds = list(range(data.table.n_rows)) if file.folds == "loo" else folds
        if folds is not None and len(folds) != data.table.n_rows:
            raise InputError(f"folds has {len(folds)} entries for {data.table.n_rows} rows.")
        folds = folds and [folds[row] for row in rows]
        best = self._under(next(self._views(table, "")), counts, folds)
        complaints = "\n".join(f"{r.subject}: {r.printed}" for r in _faults(best.results))
        for view in islice(self._views(table, complaints), 1, None) if complaints else ():
            best = min(
                best, self._under(view, counts, folds), key=lambda o: len(_faults(o.results))
            )
            if not _faults(best.results):
                break
        if table.targets[0].name != data.table.targets[0].name:
            return best._replace(assumed={**best.assumed, "target": table.targets[0].name})
        return best

    def _views(self, table: Table, complaints: str) -> Iterator[View]:
        views = self._listed.program.views
        return views(self._listed, table, complaints) if views else iter([View(table)])

    def _under(self, view: View, counts: dict[str, int], folds: Sequence[Any] | None) -> _Outcome:
        listed, sample = self._listed, Sample(view.table, self._assumed.settings)
        # refcart drops the rows of weight 0, whatever the program does with them.
        dialect = structs.replace(listed.program.dialect, zero_weight="drop")
        case = AuditCase(sample, dialect, folds=folds)
        visits: list[Visit] = []
        if listed.nodes:
            visits = follow(listed, case, view)
            results, tree = list(visit_results(listed, visits)), self._exact_losses(visits)
            if tree is None:
                is_doubted = any(visit.doubt for visit in visits)
                results += self._sums(gaps=True) if is_doubted and listed.nodes[0].n else []
                visits, tree = [], self._printed_losses()
            table = self._table(tree, sample.table.n_rows)
        else:
            results, tree, table = [], None, self._table_alone(sample)
        if folds:
            document = (
                listed.document if listed.nodes else TreeDocument(nodes=[NodeDocument(value=0)])
            )
            table = with_folds(Followed(case, document), listed, table)
        totals = total_results(listed, counts, visits)
        return _Outcome([*results, *table, *totals], tree, view.assumed)

    def _exact_losses(self, visits: Sequence[Visit]) -> Losses | None:
        """If the rows of every node are known."""
        known = {visit.index: visit.at.node for visit in visits if not visit.doubt}
        if sum(bool(node.n) for node in known.values()) < len(self._listed.nodes):
            return None
        weight = visits[0].at.arithmetic.root_weight
        losses = [known[index].prune_risk * weight for index in sorted(known)]
        return Losses(self._listed.shape, losses, weight)

    def _without_data(self) -> _Outcome:
        listed, results, tree, n = self._listed, [], None, None
        if listed.nodes:
            if n := listed.nodes[0].n:
                results = self._sums(gaps=self._assumed.given.get("missing") == "surrogate")
            else:
                results = list(consistency.labels_by_weight(listed, self._classes))
            results.append(
                replace(uncheckable("It needs the rows."), subject="why the leaves stop")
            )
            tree = self._printed_losses()
        table = self._table(tree, int(n.value) if n else None)
        return _Outcome([*results, *table, *total_results(listed, {}, [])], tree)

    def _sums(self, gaps: bool) -> list[Result]:
        assumed = self._assumed
        sums = consistency.Sums(self._listed, assumed.settings, assumed.weighted, gaps)
        return list(sums.results(self._classes))

    def _printed_losses(self) -> Losses | None:
        """The tree's losses, as far as the listing gives them."""
        nodes, shape, assumed = self._listed.nodes, self._listed.shape, self._assumed
        if (root := nodes[0].n) and nodes[0].loss:
            losses = [node.loss for node in nodes if node.loss]
            errors = [] if assumed.counts_rows else [loss.unit / 2 for loss in losses]
            return Losses(shape, [loss.value for loss in losses], root.value, not errors, errors)
        if root and assumed.settings.criterion == "squared_error" and not assumed.weighted:
            spans = [span for node in nodes if (span := consistency.sum_of_squares(node))]
            errors = [span.high - span.middle for span in spans]
            tree = Losses(shape, [span.middle for span in spans], root.value, False, errors)
            return tree if len(spans) == len(nodes) else None
        counts = {
            index: [weight.value for weight in node.weights]
            for index, node in enumerate(nodes)
            if not node.children
        }
        is_rounded = any(count % 1 for each in counts.values() for count in each)
        is_summary = bool(nodes[0].weights and nodes[0].shares)
        if is_summary and (not assumed.counts_rows or any(node.remaining for node in nodes)):
            return None
        if not all(any(each) and min(each) >= 0 for each in counts.values()):
            return None
        # The printed weights have the class weights in them already.
        settings = replace(assumed.settings, class_weight=None)
        tree = _losses(RiskTree.of_counts([], shape, counts, None, settings))
        return tree._replace(is_exact=not is_rounded)

    def _table(self, tree: Losses | None, n: int | None) -> list[Result]:
        if not self._listed.table and not self._listed.root_error:
            return []
        return cp_results(self._listed, tree, n, self._assumed.counts_rows)

    def _table_alone(self, sample: Sample) -> list[Result]:
        """The output of printcp without its tree, against each lawful tree of the rows."""
        n = sample.table.n_rows
        alone = self._table(None, n)
        if not alone or any(is_missing(cells).any() for cells in sample.table.X):
            return alone
        as_rpart = Sample(sample.table, replace(sample.settings, zero_gain="stop"))
        ties = TieBreaks(lambda grow: RiskTree.grown(as_rpart, grow(as_rpart)), len(sample.rows))
        tried: list[list[Result]] = []
        for tree in ties:
            tried.append(self._table(_losses(tree), n))
            if not _faults(tried[-1]):
                break
        closest = min(tried, key=lambda results: len(_faults(results)))
        reason = "Too many splits tie to try every tree. Add print(fit) to the listing."
        sure = {each.subject for each in alone if each.status == "wrong"}
        return [r if ties.covers_all or r.subject in sure else doubted(r, reason) for r in closest]


def _losses(tree: RiskTree) -> Losses:
    assert tree.weight is not None
    return Losses(tree.shape, [risk * tree.weight for risk in tree.risks], tree.weight)


def _faults(results: list[Result]) -> list[Result]:
    """What is wrong, and not by a known defect of the program."""
    wrong = (result for result in results if result.status == "wrong")
    return [r for r in wrong if all(slip.name != "known_defect" for slip in r.slips)]

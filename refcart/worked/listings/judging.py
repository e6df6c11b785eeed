"""From the listings of a file to their results."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np

from refcart.cart.pruning import Path
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings, default_criterion
from refcart.cart.table import Task, is_missing
from refcart.errors import InputError
from refcart.worked.claims.trees import Exercise
from refcart.worked.claims_file import Listing, located, read_table_of, read_text
from refcart.worked.copying import with_copying_slips
from refcart.worked.listings import consistency, rpart_text, sklearn_text
from refcart.worked.listings.binding import table_as_seen
from refcart.worked.listings.cp_table import Losses, cp_results
from refcart.worked.listings.following import Follower
from refcart.worked.listings.model import Listed
from refcart.worked.printed import R_DIGITS, check_length
from refcart.worked.results import ListingSummary, PathRow, Result, uncheckable
from refcart.worked.sources import (
    Source,
    Uncheckable,
    settings_text,
)
from refcart.worked.ties import TieBreaks

# What knitr and reprex put before each line of output.
_COMMENT = re.compile(r"^(##|#>) ?")
_RPART_SPLIT, _RPART_LEAF = 20, 7
_AS_RPART = {"missing": "surrogate", "max_surrogates": 5, "min_samples_surrogate": 2}


def _lines(text: str) -> list[tuple[int, str]]:
    plain = (" ".join(line.replace("−", "-").split()) for line in text.splitlines())
    return [(number, _COMMENT.sub("", line)) for number, line in enumerate(plain, 1)]


def _program(lines: list[tuple[int, str]]) -> str | None:
    for _, line in lines:
        if line.startswith("|") and sklearn_text.LINE.fullmatch(line):
            return "scikit-learn"
        if rpart_text.NODE.fullmatch(line) or rpart_text.TABLE_HEADER.fullmatch(line):
            return "rpart"
    return None


def is_listing(text: str) -> bool:
    return "[[listing]]" not in text and _program(_lines(text)) is not None


def read_listing(text: str, digits: int = R_DIGITS) -> Listed:
    lines = _lines(text)
    for number, line in lines:
        with located(f"line {number}"):
            check_length(line)
    program = _program(lines)
    if program is None:
        raise InputError("This is not from rpart's print or printcp, nor from export_text.")
    if program == "rpart":
        return rpart_text.read_rpart(lines, digits)
    return sklearn_text.read_sklearn(lines)


def judge_listings(source: Source) -> tuple[list[Result], list[ListingSummary]]:
    results: list[Result] = []
    summaries = []
    for number, keys in enumerate(source.file.listing, 1):
        with located(f"listing {number}"):
            own, summary = _Case(source, read_table_of(Listing, keys)).judge()
        if not own:
            raise InputError(f"listing {number}: The table has no rows.")
        results += [replace(with_copying_slips(result), listing=number) for result in own]
        summaries.append(summary)
    return results, summaries


class _Case:
    """One listing, with the settings and the rows that go with it."""

    def __init__(self, source: Source, entry: Listing) -> None:
        if (entry.text is None) == (entry.file is None):
            raise InputError("Give either text or file.")
        file = source.file
        text = entry.text if entry.text is not None else read_text(source.folder / str(entry.file))
        self._source = source
        self._listed = listed = read_listing(text, entry.digits or file.digits or R_DIGITS)
        self._classes = [str(label) for label in file.classes or ()]
        self._has_data = file.data is not None
        self._task: Task | None = listed.task
        if self._has_data:
            self._task = source.table(listed.task).task
        self._given = self._defaults(listed.settings | file.settings | entry.settings)
        self._settings = Settings.of(self._given | (_AS_RPART if listed.program == "rpart" else {}))
        if self._task not in (None, self._settings.task):
            raise InputError(f"The listing is of {self._task}, which the criterion is not for.")
        stated = self._given.keys() & {"priors", "loss"}
        stated |= {"weights"} if file.weights or "class_weight" in self._given else set()
        unknown = [key for key in listed.hidden if key not in stated]
        if listed.has_fractional_errors and not stated:
            unknown = unknown or ["priors, loss or weights"]
        if self._has_data and unknown:
            raise InputError(f"The tree was fitted with {unknown[0]}. Give that key too.")
        self._weighted = entry.weighted or bool({*stated, *unknown} - {"loss"})
        self._counts_rows = self._task == "classification" and not (
            self._weighted or stated or unknown
        )

    def _defaults(self, given: dict[str, Any]) -> dict[str, Any]:
        """The program's own defaults, unless the listing contradicts them [listing.settings]."""
        given = {"criterion": default_criterion(self._task or "classification"), **given}
        if self._listed.program != "rpart":
            return given
        stated = Settings.of(given)
        split, leaf = stated.min_samples_split, stated.min_samples_leaf
        if split is None and leaf is None:
            sizes = [(int(node.n.value), node.children) for node in self._listed.nodes if node.n]
            split = Fraction(min([_RPART_SPLIT, *(n for n, children in sizes if children)]))
            leaf = Fraction(min([_RPART_LEAF, *(n for n, _ in sizes[1:])]))
        given["min_samples_split"] = 3 * leaf if split is None and leaf is not None else split
        given["min_samples_leaf"] = round(split / 3) if leaf is None and split is not None else leaf
        if stated.task == "classification":
            given["prune_risk"] = "misclassification"
        return given

    def judge(self) -> tuple[list[Result], ListingSummary]:
        listed = self._listed
        results = list(consistency.conditions(listed)) if listed.nodes else []
        sample, tree, weight = None, None, None
        if self._has_data:
            sample = self._sample()
            weight = sample.total_weight * sample.weight_unit
        if sample and listed.nodes:
            follower = Follower(listed, sample)
            results += follower.results()
            if follower.is_sure:
                rows = [visit.rows for visit in sorted(follower.visits, key=lambda v: v.place)]
                tree = _losses(Exercise.on(sample, [], listed.shape, rows))
            elif listed.program == "rpart" and any(visit.doubt for visit in follower.visits):
                results += self._sums(gaps=True)
        if tree is None and listed.nodes:
            results += [] if sample else self._without_data()
            tree, weight = self._printed_losses()
        if sample and not listed.nodes:
            results += self._table_alone(sample)
        elif listed.table or listed.root_error:
            n = listed.nodes[0].n if listed.nodes else None
            results += cp_results(listed, tree, int(n.value) if n else None, self._counts_rows)
        assumed = f"with {settings_text(self._given)}" if sample else "without its data"
        summary = ListingSummary(listed.program, assumed)
        if tree and weight and not any(node.truncated for node in listed.nodes):
            path = Path(tree.shape, [loss / weight for loss in tree.losses])
            rows_of_path = tuple(PathRow(step.alpha, step.cp, step.leaves) for step in path)
            summary = replace(summary, path=rows_of_path, path_is_exact=not any(tree.errors))
        return results, summary

    def _sample(self) -> Sample:
        table = table_as_seen(self._listed, self._source.table(self._listed.task))
        if self._listed.program == "rpart":
            # rpart drops the rows that have no column at all.
            has_some = ~np.all([is_missing(cells) for cells in table.X], axis=0)
            table = table.take(np.flatnonzero(has_some))
        return Sample(table, self._settings)

    def _sums(self, gaps: bool) -> Iterator[Result]:
        sums = consistency.RpartSums(self._listed, self._settings, self._weighted, gaps)
        return sums.results(self._classes)

    def _without_data(self) -> Iterator[Result]:
        listed = self._listed
        rest = ["that each split is the best", "the thresholds", "why the leaves stop"]
        if listed.program == "rpart":
            yield from self._sums(gaps=self._given.get("missing") == "surrogate")
            rest.append("that the leaves' numbers are those of the rows")
        else:
            yield from consistency.sklearn_labels(listed, self._classes)
            rest.append("the leaves' values")
        yield from (replace(uncheckable("It needs the rows."), subject=what) for what in rest)

    def _printed_losses(self) -> tuple[Losses | None, Fraction | None]:
        """The tree's losses as far as the listing gives them, and the root's weight."""
        nodes, shape = self._listed.nodes, self._listed.shape
        if losses := [node.loss for node in nodes if node.loss]:
            errors = [Fraction(0) if self._counts_rows else loss.unit / 2 for loss in losses]
            assert nodes[0].n is not None
            return Losses(shape, [loss.value for loss in losses], errors), nodes[0].n.value
        leaves = [place for place, node in enumerate(nodes) if not node.children]
        if not all(nodes[leaf].weights for leaf in leaves):
            return None, None
        counts = [[weight.value for weight in nodes[leaf].weights] for leaf in leaves]
        try:
            exercise = Exercise.of_counts(
                [],
                shape,
                dict(zip(leaves, counts, strict=True)),
                None,
                replace(self._settings, class_weight=None),
            )
        except Uncheckable:
            return None, None
        whole = all(count.denominator == 1 for each in counts for count in each)
        # Only the path is derived from these, and it needs to know just that they are rounded.
        return _losses(exercise)._replace(errors=[Fraction(not whole)]), exercise.weight

    def _table_alone(self, sample: Sample) -> list[Result]:
        """printcp without the tree: against each tree that the rows allow."""
        listed, n = self._listed, sample.table.n_rows
        if any(is_missing(cells).any() for cells in sample.table.X):
            return cp_results(listed, None, n, self._counts_rows)
        sample = Sample(sample.table, replace(self._settings, zero_gain="stop"))
        ties = TieBreaks(lambda grow: _losses(Exercise.grown(sample, grow(sample))), n)
        tried = []
        for way in count():
            if (tree := ties.way(way)) is None:
                break
            tried.append(cp_results(listed, tree, n, self._counts_rows))
            if not _faults(tried[-1]):
                return tried[-1]
        if ties.complete:
            return min(tried, key=_faults)
        reason = "Too many splits tie to try every tree. Add print(fit) to the listing."
        alone = {
            r.subject for r in cp_results(listed, None, n, self._counts_rows) if r.status == "wrong"
        }
        return [
            replace(each, status="uncheckable", notes=(reason,))
            if each.status == "wrong" and each.subject not in alone
            else each
            for each in min(tried, key=_faults)
        ]


def _losses(tree: Exercise) -> Losses:
    assert tree.weight is not None
    return Losses(tree.shape, [risk * tree.weight for risk in tree.risks])


def _faults(results: list[Result]) -> int:
    return sum(result.status == "wrong" for result in results)

"""Judging each listing of a claims file."""

from dataclasses import replace

from refcart.errors import InputError, located
from refcart.formats.files import read_text
from refcart.libraries.xgboost.dump import is_dump
from refcart.worked.claims_file import Listing, read_table_of, settings_text
from refcart.worked.listings import consistency
from refcart.worked.listings.assumptions import assumptions
from refcart.worked.listings.model import Listed
from refcart.worked.listings.reading import read_listings
from refcart.worked.listings.unchecked_numbers import unchecked_results
from refcart.worked.listings.with_data import judge_on_rows
from refcart.worked.listings.without_data import judge_alone
from refcart.worked.results import ListingSummary, PathRow, Result
from refcart.worked.sources import Source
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
        results, tree, guessed = judge_on_rows(listed, assumed, source)
        basis = f"with {settings_text({**assumed.given, **guessed})}"
        reason = "It needs rows that could not be followed down the tree."
        if not listed.is_whole:
            reason = "It needs branches that were not printed."
    if not listed.nodes:
        reason = "It needs the tree: add print(fit) to the listing."
    results[:0] = consistency.conditions(listed)
    results += list(unchecked_results(listed, results, reason))
    basis += f", printed to {listed.digits} digits" if listed.digits else ""
    summary = ListingSummary(listed.program.name, basis)
    if tree and not any(node.truncated for node in listed.nodes):
        path = tuple(PathRow(step.alpha, step.cp, step.leaves) for step in tree.path)
        summary = replace(summary, path=path, path_is_exact=not tree.errors)
    return list(map(with_typos, results)), summary

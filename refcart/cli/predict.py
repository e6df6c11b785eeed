"""`refcart predict`"""

import sys
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from refcart.cart.tree import Node, Tree, leaves_reached
from refcart.cli.options import DataFile, FileOptions, Json
from refcart.cli.output import check_destinations, print_bytes, warn
from refcart.errors import InputError
from refcart.exact import exact_text, nearest_double
from refcart.formats.files import FORMAT, to_json, write_whole
from refcart.formats.saved import load_with_reading
from refcart.formats.spreadsheets import csv_text, escape_formula
from refcart.formats.tables import read_new_rows
from refcart.formats.writing import written
from refcart.render.text import safe


def command(
    tree: Annotated[Path, typer.Argument(metavar="TREE", help="A tree that `fit --save` wrote.")],
    data: DataFile,
    file: FileOptions,
    shares: Annotated[bool, typer.Option("--shares", help="Add each class's probability.")] = False,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write to this .csv or .json file.")
    ] = None,
    json: Json = False,
) -> None:
    """Apply a saved tree to new rows, and print a CSV line for each. Columns are found by name.

    Example: `refcart predict tree.json new.csv --shares`
    """
    check_destinations([output], [tree, data])
    model, reading = load_with_reading(tree)
    if shares and not model.targets[0].levels:
        raise InputError("A regression tree has no class shares.")
    splits = [node.split for node in model.nodes if node.split]
    asked = {each.column for s in splits for each in (s, *(other.split for other in s.surrogates))}
    if reading and reading.decimal and not file.decimal:
        warn(f"Numbers are read with --decimal {reading.decimal} as they were for the fit.")
    cells, warnings = read_new_rows(data, model.columns, model.targets, file.form(reading), asked)
    warn(*warnings)
    write = _json if json or (output and output.suffix.lower() == ".json") else _csv
    text = write(model, leaves_reached(model, cells, len(cells[0])), shares)
    if output is not None:
        write_whole(output, text)
    elif sys.stdout.isatty():
        print("\n".join(map(safe, text.splitlines())))
    else:
        print_bytes(text.encode())


def _json(tree: Tree, leaves: Sequence[int], shares: bool) -> str:
    def each(number: str) -> list[Any]:
        at_leaf = {leaf: written(getattr(tree.nodes[leaf], number)) for leaf in set(leaves)}
        return [at_leaf[leaf] for leaf in leaves]

    document = {"format": FORMAT, "predictions": each("value"), "leaves": leaves}
    if shares:
        document |= {"classes": written(tree.classes), "probabilities": each("shares")}
    return to_json(document)


def _csv(tree: Tree, leaves: Sequence[int], shares: bool) -> str:
    fields = {leaf: _fields(tree, tree.nodes[leaf], shares) for leaf in set(leaves)}
    names = [name for name, _ in fields[leaves[0]]]
    labels = (level for target in tree.targets for level in target.levels)
    if formula := next((text for text in (*names, *labels) if escape_formula(text) != text), None):
        warn(
            f"A spreadsheet would run {formula!r} as a formula, so the CSV has an apostrophe "
            "before such text. --json has it unchanged."
        )
    rows = ([*(value for _, value in fields[leaf]), leaf] for leaf in leaves)
    return csv_text([[*map(escape_formula, names), "leaf"], *rows], is_data=True)


def _fields(tree: Tree, leaf: Node, shares: bool) -> list[tuple[str, object]]:
    single = len(tree.targets) == 1
    fields: list[tuple[str, object]] = []
    for k, target in enumerate(tree.targets):
        value = leaf.value if single else leaf.value[k]
        fields += (
            [(target.name, escape_formula(value))] if target.levels else _both(target.name, value)
        )
        if shares:
            for level, share in zip(
                target.levels, leaf.shares if single else leaf.shares[k], strict=True
            ):
                fields += _both(f"{target.name}={level}", share)
    return fields


def _both(name: str, number: Fraction) -> list[tuple[str, object]]:
    """A number as two fields: the nearest double, which any program reads, and the fraction."""
    return [(name, nearest_double(number)), (f"{name} exact", exact_text(number))]

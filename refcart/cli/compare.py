"""`refcart compare`"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from refcart.cli.options import FileOptions, Json, ParallelOptions, option
from refcart.cli.output import busy, print_json, print_lines, warn
from refcart.comparing.api import Comparer
from refcart.comparing.domain import names_of, width_of
from refcart.comparing.loading import side_of
from refcart.comparing.results import FAILING, comparison_document
from refcart.data.table import Cells, Column, nearest_doubles
from refcart.errors import InputError, one_of
from refcart.formats.ensemble_rows import decoded
from refcart.formats.tables import Layout, read_features
from refcart.libraries.model_files import READABLE
from refcart.render.terminal.compare import comparison_lines

_TARGETS = ("y", "target", "label", "class")
_columns = partial(option, "Columns")
_judging = partial(option, "Judging")


@dataclass(frozen=True)
class RowOptions(FileOptions):
    """Which columns of DATA the models take, where they do not name them."""

    target: Annotated[list[str] | None, _columns("COL", "The target, which is left out.")] = None
    drop: Annotated[list[str] | None, _columns("COL,...", "Leave these columns out.")] = None
    columns: Annotated[
        list[str] | None, _columns("COL,...", "Use only these columns, in this order.")
    ] = None

    def read(self, path: Path, names: Sequence[str] | None, width: int | None) -> dict[str, Any]:
        """The columns of the file, under the models' names where those clearly apply."""
        layout = Layout(
            targets=(), columns=self.columns, drop=[*(self.target or ()), *(self.drop or ())]
        )
        features, warnings = read_features(path, layout, self.form(), names or ())
        warn(*warnings)
        if not names and width and len(features) > width:
            features = _without_target(features, width)
        own = [column.name for column, _ in features]
        if names and len(names) == len(own):
            differs_in_case = all(
                a.casefold() == b.casefold() for a, b in zip(own, names, strict=True)
            )
            own = list(names) if self.columns or differs_in_case else own
        return {name: _values(*each) for name, each in zip(own, features, strict=True)}


def _without_target(features: list[tuple[Column, Cells]], width: int) -> list[tuple[Column, Cells]]:
    """Drop the one spare column, if its name says that it is the target."""
    names = [column.name for column, _ in features]
    targets = [name for name in names if name.casefold() in _TARGETS]
    if not len(targets) == len(names) - width == 1:
        raise InputError(
            f"The models take {width:,} columns and do not name them. The data have "
            f"{len(names):,}: {', '.join(names[:30])}. Use --target, --drop or --columns."
        )
    warn(f"The column {targets[0]} was taken for the target, and left out.")
    return [each for each in features if each[0].name != targets[0]]


def _values(column: Column, cells: Cells) -> Any:
    return decoded(cells, column.levels) if column.levels else nearest_doubles(cells)


def command(
    a: Annotated[Path, typer.Argument(metavar="A", help=READABLE)],
    b: Annotated[
        Path, typer.Argument(metavar="B", help="The other model, such as a conversion of A.")
    ],
    rows: RowOptions,
    parallel: ParallelOptions,
    data: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DATA]",
            help="A table. The report counts its rows that each difference affects.",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        _judging(
            "KIND",
            "Report this kind of difference only if it affects a row of DATA: double-input or "
            "missing-values. Repeatable.",
        ),
    ] = None,
    fail_on: Annotated[
        str, _judging("VERDICT", "Exit with 1 at this verdict: different (default) or rounding.")
    ] = "different",
    strict: Annotated[
        bool, _judging(None, "Fail unless the models are proved to be the same.", "--strict")
    ] = False,
    json: Json = False,
) -> int:
    """Find out whether two models are the same function, and show rows on which they differ.

    If the two models' trees can be matched one to one, the answer is a proof. Otherwise both
    models are run on rows just beside each threshold, and on missing values.

    Example: `refcart compare model.json model.onnx data.csv --target y`
    """
    one_of("verdict for --fail-on", fail_on, FAILING)
    with busy("Reading"):
        sides = side_of(a), side_of(b)
        X = None if data is None else rows.read(data, names_of(sides), width_of(sides))
    with parallel.workers() as workers:
        found = Comparer(sides, X, ignore or (), "float64", workers).comparison()
    lacks_proof = strict and found.method != "proof"
    passed = found.passes(fail_on) and not lacks_proof
    if json:
        print_json(comparison_document(found, passed))
    else:
        print_lines(comparison_lines(found))
        print_lines(["", "Failed: --strict asks for a proof."] if lacks_proof else [])
    return int(not passed)

"""`refcart audit`"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from msgspec.structs import replace as replace_fields

from refcart.auditing.audit import audit_table
from refcart.auditing.case import settings_of, settings_under
from refcart.auditing.results.baseline import baseline_of_findings, read_baseline
from refcart.auditing.results.documents import report_document
from refcart.auditing.results.findings import RANKED
from refcart.auditing.results.gate import Gate
from refcart.auditing.results.report import Report
from refcart.cart.pruning.folds import held_out_rows
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings, task_of
from refcart.cli.audit_boosted import BoostingOptions
from refcart.cli.groups import OptionGroup
from refcart.cli.options import (
    DataFile,
    FoldOptions,
    Json,
    ParallelOptions,
    Search,
    SettingOptions,
    TableOptions,
    option,
)
from refcart.cli.output import busy, check_destinations, console, print_json, print_lines, warn
from refcart.data.table import Table
from refcart.errors import InputError, RefcartError, one_of
from refcart.exact import to_rational
from refcart.formats.documents import FitDocument
from refcart.formats.files import to_json, write_whole
from refcart.formats.reading import read_column, read_shape
from refcart.formats.tables import Data, read_new_rows, read_table
from refcart.formats.writing import folds_document
from refcart.libraries import defects_of
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.dialects import DIALECTS
from refcart.libraries.model_files import dialect_for, open_for_audit
from refcart.render.terminal.audit import audit_lines, headline
from refcart.render.terminal.inputs import reading_lines, settings_line
from refcart.render.text import WIDTH, counted, safe

_judging = partial(option, "Judging")
_failing = partial(option, "Failing")


@dataclass(frozen=True)
class JudgingOptions(OptionGroup):
    dialect: Annotated[
        str | None,
        _judging(
            "NAME|FILE",
            "The library's conventions: a JSON file, sklearn-VERSION, or one of "
            f"{', '.join(DIALECTS)}.",
        ),
    ] = None
    tolerance: Annotated[
        str,
        _judging(
            "SHARE", "A decision is harmful if it loses more than this share of its node's risk."
        ),
    ] = "0.001"
    max_features: Annotated[
        int | None,
        _judging("N", "How many columns the library sampled at random at each node.", min=1),
    ] = None
    queries: Annotated[
        Path | None, _judging("FILE", "The rows for which the tree document lists predictions.")
    ] = None
    delivered_only: Annotated[
        bool,
        _judging(
            None,
            "Audit only the final tree, not the unpruned tree, the path or the selection.",
            "--delivered-only",
        ),
    ] = False


@dataclass(frozen=True)
class FailingOptions(OptionGroup):
    fail_on: Annotated[
        str,
        _failing(
            "VERDICT", f"Exit with status 1 on this verdict or a worse one: {', '.join(RANKED)}."
        ),
    ] = "harmful"
    strict: Annotated[bool, _failing(None, "Fail if anything is unchecked.", "--strict")] = False
    allow_known: Annotated[
        bool, _failing(None, "Do not fail on the library's known defects.", "--allow-known")
    ] = False
    baseline: Annotated[
        Path | None, _failing("FILE", "A file of known findings, which do not fail the audit.")
    ] = None
    write_baseline: Annotated[
        Path | None, _failing("FILE", "Write this audit's failures as a baseline.")
    ] = None

    def gate(self) -> Gate:
        one_of("verdict for --fail-on", self.fail_on, RANKED)
        known = read_baseline(self.baseline)
        return Gate(self.fail_on, self.strict, known, self.allow_known)


def command(
    tree: Annotated[
        Path,
        typer.Argument(
            metavar="TREE", help="A tree document, or an XGBoost, LightGBM or ONNX file."
        ),
    ],
    data: DataFile,
    judging: JudgingOptions,
    failing: FailingOptions,
    table: TableOptions,
    settings: SettingOptions,
    folds: FoldOptions,
    boosting: BoostingOptions,
    parallel: ParallelOptions,
    search: Search = "fast",
    everything: Annotated[bool, typer.Option("--all", help="Show every finding.")] = False,
    json: Json = False,
) -> int:
    """Judge another program's tree against its data, node by node.

    Give the settings that the tree was grown with. A tree document may store its own settings,
    dialect, folds, columns and targets; options override them. A boosted model is judged round by
    round, and the report says which settings were assumed.

    Example: `refcart audit tree.json data.csv --target y --dialect sklearn --max-depth 4`
    """
    check_destinations([failing.write_baseline], [tree, data, judging.queries])
    gate = failing.gate()
    model, nodes = open_for_audit(tree), list(boosting.nodes())
    if isinstance(model, FitDocument):
        if nodes or boosting.param:
            raise InputError("--param and --node are for the file of a boosted model.")
        report, read, about = _audit_document(
            tree, model, data, judging, table, settings, folds, search
        )
    else:
        from refcart.libraries.boosted import LIBRARIES, audit_booster

        kind = model.format.title.lower()
        if judging.dialect not in (None, kind) and model.format.title in LIBRARIES:
            raise InputError(f"This model has the dialect {kind}, and takes no other.")
        if judging.queries or judging.max_features or folds != FoldOptions():
            raise InputError("A boosted model takes no --queries, --max-features or folds.")
        read = table.read(data)
        given = settings.given | boosting.settings()
        given.pop("criterion", None)
        inputs = Inputs.of(read.table, given, to_rational(judging.tolerance))
        with parallel.workers() as workers:
            report = audit_booster(model, inputs._replace(workers=workers))
        about = [f"Model: {tree}, {counted(report.nodes, 'node')}; dialect: {kind}"]
    workings = [report.working(*each) for each in nodes]
    if json:
        print_json(replace_fields(report_document(report, gate), workings=workings))
    else:
        print_lines([headline(report, gate)])
        print_lines([*reading_lines(read), *map(safe, about)])
        print_lines(audit_lines(report, gate, min(console().width, WIDTH), everything))
        print_lines(safe(line) for each in workings for line in ("", *each.split("\n")))
    if failing.write_baseline:
        baseline = baseline_of_findings(gate.failing(report), gate.baseline)
        write_whole(failing.write_baseline, to_json(baseline))
    if report.verdict == "unchecked" and not (gate.strict and report.decided):
        raise RefcartError(f"{'Too little' if report.decided else 'Nothing'} could be checked.")
    return int(not gate.passes(report))


def _audit_document(
    tree: Path,
    document: FitDocument,
    data: Path,
    judging: JudgingOptions,
    table: TableOptions,
    settings: SettingOptions,
    folds: FoldOptions,
    search: str,
) -> tuple[Report, Data, list[str]]:
    """The report, the data, and some lines on what was audited."""
    read_shape(document.tree.nodes)  # A malformed tree is refused before a large table is read.
    dialect, origin = dialect_for(document, judging.dialect)
    given = settings_of(document, settings.given)
    with busy("Reading"):
        read = _read(data, document, table, folds.fold_column, given.get("criterion"))
    in_force = settings_under(dialect, given, read.table.task)
    queries = None
    if judging.queries is not None:
        columns, targets = read.table.columns, read.table.targets
        queries, warnings = read_new_rows(
            judging.queries, columns, targets, table.form(document.reading)
        )
        warn(*warnings)
    with busy("Auditing"):
        report = audit_table(
            read.table,
            document,
            given,
            dialect,
            queries=queries,
            folds=_folds(folds, read, in_force) or document.folds,
            tolerance=judging.tolerance,
            max_features=judging.max_features,
            search=search,
            delivered_only=judging.delivered_only,
            may_be_other_rows=True,
            defects=defects_of(document.name, document.version),
        )
    maker = f", by {document.name} {document.version or ''}".rstrip() if document.name else ""
    nodes = counted(len(document.tree.nodes), "node")
    about = f"Tree: {tree}, {nodes}{maker}; dialect: {origin}"
    return report, read, [about, settings_line(in_force, "criterion" in given)]


def _read(
    path: Path,
    document: FitDocument,
    options: TableOptions,
    fold_column: str | None,
    criterion: str | None,
) -> Data:
    columns, targets = (
        list(map(read_column, each)) if each else None
        for each in (document.tree.columns, document.tree.targets)
    )
    layout = replace(options.layout(fold_column), known_columns=columns, known_targets=targets)
    task = None if criterion is None else task_of(criterion)
    data = read_table(path, layout, task, options.form(document.reading))
    warn(*data.warnings)
    _check_kinds(document, data.table)
    return data


def _check_kinds(document: FitDocument, table: Table) -> None:
    """Refuse a column that was read as numbers and is split by levels, or the reverse."""
    for node in document.tree.nodes:
        if node.split and 0 <= node.split.column < len(table.columns):
            column = table.columns[node.split.column]
            name, kind = column.name, column.kind
            if kind == "numeric" and node.split.op == "in":
                raise InputError(
                    f"The tree splits {name} by levels, and it was read as numbers. Name every "
                    f"such column, split or not, as in --as-categorical {name}."
                )
            if kind == "categorical" and node.split.op != "in":
                raise InputError(
                    f"The tree splits {name} at a threshold, and it was read as levels. Say "
                    f"--order {name}=A,B,... or --as-numeric {name}, or choose with --columns."
                )


def _folds(options: FoldOptions, data: Data, settings: Settings) -> Sequence[Any] | None:
    """Each row's fold, if the options give it."""
    if (folds := options.folds_of(data)) is None:
        return None
    parts = held_out_rows(Sample(data.table, settings), folds, options.seed, options.stratify)
    return folds_document(parts, data.table.n_rows)

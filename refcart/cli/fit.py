"""`refcart fit`"""

from refcart.cli.options import (
    DataFile,
    Json,
    SelectionOptions,
    SettingOptions,
    TableOptions,
    WorkOptions,
    fit_file,
)
from refcart.cli.output import print_json
from refcart.formats.writing import fit_document


def command(
    data: DataFile,
    table: TableOptions,
    settings: SettingOptions,
    selection: SelectionOptions,
    work: WorkOptions,
    json: Json = False,
) -> None:
    """Grow, prune and choose the exact tree of a table.

    Example: `refcart fit exam_scores.csv --target score`
    """
    _, fit = fit_file(data, table, settings, selection, work)
    print_json(fit_document(fit))

"""Which delimiter a text uses: CleverCSV's choice, unless runs of spaces make the table.

`names` are those that the header is expected to have, casefolded.
"""

import re
from contextlib import suppress

from refcart.errors import InputError
from refcart.formats.records import Record
from refcart.formats.splitting import HASH_LINE, QUOTED_WORD, SPACE, split

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 20_000
_SEVERAL_NUMBERS = re.compile(r"(?!\d{1,3}( \d{3})+\b)[-+]?[\d.]+( +[-+]?[\d.]+)+")
"""Numbers with spaces between them, other than one number with spaces between its thousands."""


def detect_delimiter(text: str, decimal: str | None, names: set[str]) -> str:
    sample = text[:_SAMPLE_CHARACTERS].replace("\0", "")
    if len(text) > _SAMPLE_CHARACTERS:
        sample = sample.rpartition("\n")[0] or sample
    uncommented = HASH_LINE.sub("", sample)
    delimiter = _likeliest(uncommented if uncommented.strip() else sample, decimal, names)
    return SPACE if _is_spaced(sample, _rows(sample, delimiter, names), names) else delimiter


def _likeliest(sample: str, decimal: str | None, names: set[str]) -> str:
    sample = re.sub(r"(?<=[,;|])\t+", "", sample)  # Such a tab only aligns the cells.
    present = [delimiter for delimiter in _DELIMITERS if delimiter in sample] or [","]
    if len(present) > 1:
        # Importing it would double the time of a small fit, so it is used only for a real choice.
        from clevercsv import Detector

        dialect = Detector().detect(sample.rstrip("\n") + "\n", delimiters=present)
        return str(getattr(dialect, "delimiter", None) or present[0])
    if present == [decimal]:
        # The lines `1,75` and `2,5` could be one column or two. Only the header can tell.
        rows = _rows(sample, ",", names)
        rows = _from_header(rows, names) or rows
        return "," if rows and rows[0].width > 1 else ";"
    return present[0]


def _is_spaced(sample: str, delimited: list[Record], names: set[str]) -> bool:
    """Whether runs of spaces and tabs make a table, and the best other delimiter does not.

    CleverCSV cannot tell, since it takes every single space for a delimiter.
    """
    if " " not in sample and "\t\t" not in sample:
        return False
    spaced, lines = _rows(sample, SPACE, names), sample.split("\n")
    table, rival = _from_header(spaced, names), _from_header(delimited, names)
    if not (table or rival):  # The names are mistyped, or the file has no header.
        table, rival, names = spaced, delimited, set()
    if not table or re.search("[,;|]", re.sub(QUOTED_WORD, "", lines[table[0].line - 1])):
        return False
    if names and not rival:
        return table[-1].width > 1
    if not _is_table(table):
        return False
    if rival and rival[0].width > 1:
        crowded = any(_SEVERAL_NUMBERS.fullmatch(cell) for row in rival for cell in row.cells)
        return (crowded and table[0].width > rival[0].width) or not _is_table(rival)
    # Under a header of one name, two words are one cell unless R wrote row names in quotes.
    return not names or lines[table[-1].line - 1].startswith('"')


def _rows(sample: str, delimiter: str, names: set[str]) -> list[Record]:
    for text in (sample, sample + '"'):  # The sample may end inside a quoted cell.
        with suppress(InputError):
            return split(text, delimiter, names)[0]
    return []


def _from_header(rows: list[Record], names: set[str]) -> list[Record]:
    return next((rows[k:] for k, row in enumerate(rows) if names and row.has(names)), [])


def _is_table(rows: list[Record]) -> bool:
    """Whether all rows are as wide as the header, or all have a row name as well."""
    widths = {row.width for row in rows[1:]}
    return len(widths) == 1 and min(widths) > 1 and min(widths) - rows[0].width in (0, 1)

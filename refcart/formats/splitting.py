"""Text as rows of cells: between delimiters as in CSV, or between spaces as R's `read.table` does.

`names` are those that the header is expected to have, casefolded.
"""

import csv
import re
from collections.abc import Iterator
from itertools import count, islice
from statistics import mode, multimode

from refcart import limits
from refcart.errors import InputError
from refcart.formats.records import HEAD_ROWS, SEPARATOR, Record

SPACE = " "
"""As a delimiter, it stands for any run of spaces and tabs."""
QUOTED_WORD = r""""(?:\\.|""|[^"\\])*+"(?![^ \t\n])|'(?:\\.|[^'\\\n])*+'(?![^ \t\n])"""

# A spreadsheet's errors, such as #N/A and #DIV/0!, start no comment.
_HASH = r"#(?!N/A|[A-Z/0]+[!?])"
HASH_LINE = re.compile(rf"^ *{_HASH}.*", re.MULTILINE)
"""A line that starts with #. It may be a comment, or a row such as `#F00,1`."""
_LONE_HASH = r"#+(?![^ \t\n])"
_WORD = re.compile(rf"{QUOTED_WORD}|[^ \t\n]+")
_TOKEN = re.compile(rf"^[ \t]*{_HASH}.*|{_LONE_HASH}.*|{_WORD.pattern}|\n", re.MULTILINE)


def split(
    text: str, delimiter: str, names: set[str], header_line: int | None = None
) -> tuple[list[Record], list[int]]:
    """The rows that are not empty, and the lines that were skipped as comments."""
    if delimiter == SPACE:
        rows, hashed, comments = _between_spaces(text)
        header_line = header_line or _header_in_comment(rows, comments, names)
        comments -= {header_line}
        rows = [row for row in rows if row.is_filled and row.line not in comments]
    else:
        rows = [row for row in _between(text, delimiter) if row.is_filled]
        hashed, comments = _hashed_lines(text), set()
    if hashed := hashed - {header_line}:
        comments |= _comments_among(hashed, rows, names)
        rows = [row for row in rows if row.line not in comments]
    return rows, sorted(comments)


def _between(text: str, delimiter: str) -> Iterator[Record]:
    if _needs_no_parser(text, delimiter):
        yield from map(Record, count(1), text.replace(delimiter, SEPARATOR).split("\n"))
        return
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    if delimiter != "\t" and '\t"' in text:  # Before a quoted cell, csv skips spaces but no tab.
        text = re.sub(rf'(?<={re.escape(delimiter)})\t+(?="(?!"\w))', "", text)
    # The added empty line is read as an empty last row, unless a quotation mark is left open.
    lines = [*_with_doubled_quotes(text, delimiter).split("\n"), ""]
    reader = csv.reader((each + "\n" for each in lines), delimiter=delimiter, skipinitialspace=True)
    line, start, cells = 1, 1, []
    for cells in reader:
        start, line = line, reader.line_num + 1
        yield Record(start, SEPARATOR.join(map(str.strip, cells)))
    if cells:
        raise _never_closed(start)


def _needs_no_parser(text: str, delimiter: str) -> bool:
    """Whether the text has no quotation mark and no space to strip, as most large files do."""
    special = '" \t\v\f\x1c\x1d\x1e\x1f'.replace(delimiter, "")
    return text.isascii() and not any(character in text for character in special)


def _never_closed(line: int) -> InputError:
    return InputError(f"line {line}: a quotation mark is never closed.")


def _with_doubled_quotes(text: str, delimiter: str) -> str:
    r"""R's write.table writes \" for "". It is read so only if the text is not valid CSV."""
    if '\\"' not in text:
        return text
    other = rf"[^{re.escape(delimiter)}\n]"
    quoted_cell = re.compile(rf'(?<!{other}) *"(?:[^"]|"")*+" *(?!{other})')
    for reading in (text, text.replace('\\"', '""')):
        if '"' not in quoted_cell.sub("", reading):
            return reading
    if text.startswith('"'):
        line = text.count("\n", 0, text.index('\\"')) + 1
        raise InputError(
            f'line {line}: \\" may end a cell, or stand for a quotation mark in it. '
            'Write the file with write.csv, or with qmethod = "double".'
        )
    return text


def _between_spaces(text: str) -> tuple[list[Record], set[int], set[int]]:
    """The rows, the lines that start like `#F00`, and the comments, which start like `# note`."""
    rows, hashed, comments = [], set[int](), set[int]()
    for line, words in _words(text):
        if HASH_LINE.match(words[0].lstrip()):
            words = _WORD.findall(words[0])
            if re.match(_LONE_HASH, words[0]):
                comments.add(line)
                del words[0]
            else:
                hashed.add(line)
        elif re.match(_LONE_HASH, words[-1]):
            words.pop()
        rows.append(Record.of(line, words))
    either = hashed | comments
    widths = (row.width for row in rows[:HEAD_ROWS] if row.line not in either)
    usual = min(multimode(widths), default=0)
    return [_unquoted(row, usual, row.line in either) for row in rows], hashed, comments


def _words(text: str) -> Iterator[tuple[int, list[str]]]:
    """The line and the words of each row, with their quotation marks. A comment is one word."""
    line, words = 1, []
    for token in _TOKEN.findall(text + "\n"):
        if token != "\n":
            words.append(token)
            continue
        if words:
            yield line, words
        line, words = line + 1 + "".join(words).count("\n"), []


def _unquoted(row: Record, usual_width: int, may_be_comment: bool) -> Record:
    """The row without its quotation marks, and without a `#comment` after its last cell."""
    words = row.cells if row.packed else []
    extra = words[usual_width:]
    if extra and extra[0].startswith("#") and "\n" not in "".join(extra):
        words = words[:usual_width]
    cells = []
    for word in words:
        if word[0] in "\"'" and re.fullmatch(QUOTED_WORD, word):
            word = re.sub(rf"[\\{word[0]}]{word[0]}", word[0], word[1:-1]).strip()
        elif word[0] == '"' and not may_be_comment:
            raise _never_closed(row.line)
        cells.append(word)
    return Record.of(row.line, cells)


def _header_in_comment(rows: list[Record], comments: set[int], names: set[str]) -> int | None:
    """The line of the last comment above the rows, if it is a header as numpy.savetxt writes it."""
    first = next((k for k, row in enumerate(rows) if row.line not in comments), 0)
    is_header = first and rows[first - 1].has(names) and not rows[first].has(names)
    return rows[first - 1].line if is_header else None


def _hashed_lines(text: str) -> set[int]:
    lines = text.split("\n") if "#" in text else []
    return {number for number, line in enumerate(lines, 1) if HASH_LINE.match(line)}


def _comments_among(hashed: set[int], rows: list[Record], names: set[str]) -> set[int]:
    """A line that starts with # is a comment, unless it could be the header or a row."""
    plain = list(islice((row for row in rows if row.line not in hashed), HEAD_ROWS))
    if not plain:
        return set()
    width = mode(row.width for row in reversed(plain))
    header = next((row for row in (*plain, *rows[:HEAD_ROWS]) if names and row.has(names)), None)

    def is_comment(row: Record) -> bool:
        if header and row.line <= header.line:
            return row is not header
        return row.width != width or (width > 1 and not any(row.cells[1:]))

    return {row.line for row in rows if row.line in hashed and is_comment(row)}

"""`refcart mark`"""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from refcart.cli.options import Json, SheetOptions, option
from refcart.cli.output import busy, check_destinations, print_json, print_lines, warn
from refcart.errors import InputError
from refcart.formats.files import make_folder, write_whole
from refcart.formats.spreadsheets import csv_text, workbook_bytes
from refcart.formats.table_files import ReadOptions
from refcart.render.exercises import marks as views
from refcart.worked.marking.answer_sheet import MarkedClass, mark_class, read_schemes

_LONGEST_FILE_NAME = 50

_writes = partial(option, "What to write")
_marks = partial(option, "Marking")


def command(
    scheme: Annotated[
        Path,
        typer.Argument(
            metavar="SCHEME",
            help="A marking scheme (a claims file), or a folder that `exercise` wrote.",
        ),
    ],
    answers: Annotated[
        Path,
        typer.Argument(metavar="ANSWERS", help="A CSV file or a workbook, a row for each student."),
    ],
    reading: SheetOptions,
    output: Annotated[
        Path | None,
        _writes("FILE", "Write the marks and the feedback as .csv or .xlsx.", "--output", "-o"),
    ] = None,
    feedback: Annotated[
        Path | None, _writes("FOLDER", "Write each student's feedback as a text file.")
    ] = None,
    precision: Annotated[
        int | None, _marks("N", "The decimal places that answers need. Overrides the scheme.")
    ] = None,
    follow_through: Annotated[
        str | None,
        _marks("SHARE", "The share of the marks for correct work from an earlier mistake: 0 to 1."),
    ] = None,
    json: Json = False,
) -> int:
    """Mark a sheet of answers, and tell each student what mistake they made.

    The sheet has a column for each question, headed by its id or its number. The exit status is 1
    if some student could not be marked.

    Example: `refcart mark week5 answers.xlsx --output marks.xlsx --feedback feedback`
    """
    if output is not None and output.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"--output must end in .csv or .xlsx, and {output} does not.")
    check_destinations([output], [scheme, answers], binary=[output])
    keys = {"precision": precision, "follow_through": follow_through}
    with busy("Marking"):
        schemes = read_schemes(scheme, **{k: v for k, v in keys.items() if v is not None})
        marked = mark_class(schemes, answers, ReadOptions(**vars(reading), formulas_as_text=True))
    warn(*marked.warnings)
    if output is not None:
        write_whole(output, _spreadsheet(marked, output.suffix.lower()))
    if feedback is not None:
        _write_feedback(marked, feedback, scheme, answers)
    if json:
        print_json(views.marks_document(marked))
    else:
        for student in marked.students if output is None and feedback is None else ():
            print_lines([*views.feedback_lines(student, everything=False), ""])
        print_lines(views.summary_lines(marked))
    return 0 if all(student.marks for student in marked.students) else 1


def _spreadsheet(marked: MarkedClass, suffix: str) -> bytes:
    if suffix == ".csv":
        # Excel takes a file without the byte-order mark for the local code page.
        return csv_text(views.marks_rows(marked)).encode("utf-8-sig")
    return workbook_bytes({"marks": views.marks_rows(marked), "answers": views.answer_rows(marked)})


def _write_feedback(marked: MarkedClass, folder: Path, *inputs: Path) -> None:
    make_folder(folder)
    width = len(str(marked.students[-1].line))
    for student in marked.students:
        # The line keeps namesakes apart, and a student's text chooses no path.
        name = "-".join(re.findall(r"\w+", student.name))[:_LONGEST_FILE_NAME]
        path = folder / f"{student.line:0{width}}-{name}.txt"
        check_destinations([path], inputs)
        write_whole(path, "".join(f"{line}\n" for line in views.feedback_lines(student, True)))

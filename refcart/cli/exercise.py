"""`refcart exercise`"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from refcart import limits
from refcart.cli.groups import OptionGroup
from refcart.cli.options import TableOptions, option
from refcart.cli.output import print_lines, progress_bar, warn
from refcart.errors import InputError, LimitError, one_of
from refcart.formats.files import make_folder, write_whole
from refcart.formats.spreadsheets import csv_text, workbook_bytes
from refcart.render.document.handout import FORMATS
from refcart.render.exercises import Exercise
from refcart.render.text import counted, safe
from refcart.worked.exercises.generating import QuizRequest, generate_quiz

_BLANK_ROWS = 500

_exercise = partial(option, "The exercise")
_writes = partial(option, "What to write")


@dataclass(frozen=True)
class ExerciseOptions(OptionGroup):
    seed: Annotated[int | None, _exercise("S", "The random seed. By default, a new one.")] = None
    variants: Annotated[
        int, _exercise("N", "Make N variants, each with its own numbers.", min=1)
    ] = 1
    criterion: Annotated[
        str | None,
        _exercise("NAME", "gini, the default; entropy; or squared_error, for regression."),
    ] = None
    rows: Annotated[
        int | None, _exercise("N", "How many rows to make up, or to draw from --data.")
    ] = None
    max_depth: Annotated[int | None, _exercise("N", "For the topic tree: the greatest depth.")] = (
        None
    )
    ties: Annotated[bool, _exercise(None, "Include a tie. By default there is none.", "--ties")] = (
        False
    )
    precision: Annotated[
        int | None, _exercise("N", "The decimal places that answers need; usually 3.")
    ] = None
    data: Annotated[Path | None, _exercise("FILE", "Use your own table. It needs --target.")] = None

    def requests(self, topic: str, table: TableOptions) -> list[QuizRequest]:
        if self.variants > limits.EXERCISE_VARIANTS:
            raise LimitError(f"There may be {limits.EXERCISE_VARIANTS} variants at most.")
        own = None
        if self.data is not None:
            own = table.read(self.data, self.criterion or None).table
            if self.variants > 1 and topic != "1se" and self.rows in (None, own.n_rows):
                raise InputError("Variants of your table need --rows, to draw fewer than it has.")
        elif table != TableOptions():
            raise InputError("The options for a table need --data FILE.")
        wishes = {name: getattr(self, name) for name in ("rows", "max_depth", "ties", "precision")}
        request = QuizRequest.of(self.seed, self.criterion, own, topic=topic, **wishes)
        numbered = [replace(request, variant=k + 1) for k in range(self.variants)]
        return numbered if self.variants > 1 else [request]


def command(
    options: ExerciseOptions,
    table: TableOptions,
    topic: Annotated[
        str,
        typer.Argument(metavar="[TOPIC]", help="split, tree, pruning, or 1se for the 1-SE rule."),
    ] = "split",
    output: Annotated[
        Path | None,
        _writes("FOLDER", "A new or empty folder. By default, TOPIC-SEED.", "--output", "-o"),
    ] = None,
    format: Annotated[
        str, _writes("NAME", "The sheets' format: markdown (default), latex, html or text.")
    ] = "markdown",
    moodle: Annotated[
        bool, _writes(None, "Also write a Moodle quiz, moodle.xml.", "--moodle")
    ] = False,
) -> None:
    """Write an exercise: its question sheet, its table, the solution and a marking scheme.

    Example: `refcart exercise pruning --variants 30 --format latex --output week5`
    """
    one_of("format", format, FORMATS)
    requests = options.requests(topic, table)
    folder = output or Path(f"{topic}-{requests[0].seed}")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(
            f"{folder} is in use, and may hold a class's answers. Choose a new folder."
        )
    exercises: list[Exercise] = []
    with progress_bar() as progress:
        for request in requests:
            progress("Generating", len(exercises), len(requests))
            exercises.append(Exercise(generate_quiz(request)))
            variant = f"Variant {request.variant}: " if request.variant else ""
            warn(*(variant + warning for warning in exercises[-1].warnings))
    files = _files(exercises, format)
    if moodle:
        files["moodle.xml"] = exercises[0].to_moodle(*exercises[1:])
    make_folder(folder)
    for name, content in files.items():
        write_whole(folder / name, content)
    shown = safe(folder)
    names = ", ".join(files) if len(exercises) == 1 else counted(len(exercises), "variant")
    print_lines(
        [
            f"Wrote {names} in {shown}, from the seed {exercises[0].seed}.",
            f"Fill in the answers, and then: refcart mark {shown} {safe(folder / 'answers.xlsx')}",
        ]
    )


def _files(exercises: Sequence[Exercise], format: str) -> dict[str, str | bytes]:
    suffix, write = FORMATS[format]
    files: dict[str, str | bytes] = {}
    for number, each in enumerate(exercises, 1):
        tag = f"-{number:0{len(str(len(exercises)))}}" if len(exercises) > 1 else ""
        files[f"questions{tag}{suffix}"] = write(each.sheet)
        files[f"table{tag}.csv"] = each.to_csv()
        files[f"solution{tag}{suffix}"] = write(each.solution)
        files[f"scheme{tag}.toml"] = each.to_toml()
    ids = dict.fromkeys(question.id for each in exercises for question in each.questions)
    header = ["student", *["variant"] * (len(exercises) > 1), *ids]
    files["answers.csv"] = csv_text([header])
    files["answers.xlsx"] = workbook_bytes({"answers": [header]}, _BLANK_ROWS)
    return files

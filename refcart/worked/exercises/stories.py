"""Small made-up tables in which the columns have a plausible effect [exercise.table]."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple, TypeAlias

from refcart.data.table import Task

CellsByColumn: TypeAlias = dict[str, list[str | int]]
"""The cells of each column. The last column is the target."""


class Story(NamedTuple):
    """A column's later values raise the target, or favour the second class."""

    subject: str
    levels: dict[str, Sequence[str]]
    numbers: dict[str, Sequence[int]]
    label: str
    classes: tuple[str, str]
    amount: str
    amounts: range


STORIES = (
    Story(
        "students",
        {"tutorials": ("skipped", "attended"), "notes": ("copied", "own")},
        {"hours": range(1, 7), "absences": range(5, -1, -1)},
        "result",
        ("fail", "pass"),
        "score",
        range(4, 21),
    ),
    Story(
        "plants",
        {"light": ("shade", "sun"), "soil": ("clay", "loam")},
        {"waterings": range(1, 7), "weeks": range(2, 13, 2)},
        "state",
        ("bare", "flowering"),
        "height",
        range(5, 26),
    ),
    Story(
        "loans",
        {"job": ("temporary", "permanent"), "home": ("rented", "owned")},
        {"income": range(20, 71, 10), "debts": range(5, -1, -1)},
        "outcome",
        ("defaulted", "repaid"),
        "limit",
        range(2, 19),
    ),
    Story(
        "days at a kiosk",
        {"day": ("weekday", "weekend"), "sky": ("cloudy", "clear")},
        {"temperature": range(10, 31, 4), "price": range(7, 1, -1)},
        "trade",
        ("quiet", "busy"),
        "sales",
        range(10, 31),
    ),
    Story(
        "train journeys",
        {"time": ("midday", "peak"), "weather": ("dry", "snow")},
        {"stops": range(2, 8), "distance": range(20, 121, 20)},
        "arrival",
        ("punctual", "late"),
        "delay",
        range(17),
    ),
    Story(
        "flats",
        {"area": ("suburb", "centre"), "condition": ("worn", "renovated")},
        {"rooms": range(1, 7), "age": range(60, 9, -10)},
        "sale",
        ("slow", "quick"),
        "rent",
        range(6, 23),
    ),
)


class TableSize(NamedTuple):
    rows: Sequence[int]
    level_columns: int
    number_columns: int
    distinct_numbers: int
    """The most values in a numeric column, each of which adds a threshold to try."""


def made_up(story: Story, size: TableSize, task: Task, random: Random) -> CellsByColumn:
    count = random.choice(size.rows)
    scales: dict[str, Sequence[str | int]] = {}
    for name in random.sample(list(story.levels), size.level_columns):
        scales[name] = story.levels[name]
    for name in random.sample(list(story.numbers), size.number_columns):
        start = random.randint(0, len(story.numbers[name]) - size.distinct_numbers)
        scales[name] = story.numbers[name][start : start + size.distinct_numbers]
    rows: CellsByColumn = {}
    scores = [random.randint(0, 100) for _ in range(count)]
    for name, values in scales.items():
        effect, ranks = random.randint(25, 60), random.choices(range(len(values)), k=count)
        rows[name] = [values[rank] for rank in ranks]
        steps = (effect * rank // (len(values) - 1) for rank in ranks)
        scores = [score + step for score, step in zip(scores, steps, strict=True)]
    low, high = min(scores), max(scores) + 1
    if task == "classification":
        return rows | {story.label: [story.classes[2 * s >= low + high] for s in scores]}
    amounts = story.amounts
    return rows | {
        story.amount: [amounts[(s - low) * len(amounts) // (high - low)] for s in scores]
    }

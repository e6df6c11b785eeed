"""Claims made in a line."""

from pathlib import Path

import refcart

EXAMPLES = Path(__file__).parents[2] / "examples"


def table(name, target):
    return {"data": str(EXAMPLES / "data" / f"{name}.csv"), "target": target}


EXAM = table("exam_scores", "score")
TENNIS = table("play_tennis", "play")
TEN_POINTS = table("lihang_regression10", "y")


def claim(quantity, printed, **keys):
    return {"quantity": quantity, "printed": printed, **keys}


def results(top, *claims):
    return refcart.check({**top, "claim": list(claims)}).claims


def one(quantity, printed, top=None, **keys):
    return results(top or {}, claim(quantity, printed, **keys))[0]


def saved(folder, text, target="y"):
    (path := folder / "rows.csv").write_text(text, encoding="utf-8")
    return {"data": str(path), "target": target}


def slip_names(result):
    return [slip.name for slip in result.slips]

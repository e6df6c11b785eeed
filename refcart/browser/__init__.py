"""The Python behind the page in site/, which sends a request as JSON and shows the reply.

A key that ends in `html`, and `dot`, hold markup in which users' text is escaped. All else is text.
"""

import json
import sys
import traceback
from collections.abc import Callable
from typing import Any

import msgspec

from refcart import __version__, limits
from refcart.browser import exercises, listings, tables, trees
from refcart.browser.forms import FieldError, beside
from refcart.cart.criteria import CRITERIA
from refcart.worked.exercises.generating import CRITERIA as EXERCISE_CRITERIA
from refcart.worked.exercises.topics import TOPICS

_JOBS: dict[str, tuple[type, Callable[[Any], dict[str, Any]]]] = {
    "columns": (tables.TableInput, tables.columns),
    "tree": (trees.TreeRequest, trees.tree),
    "subtree": (trees.TreeRequest, trees.subtree),
    "node": (trees.TreeRequest, trees.node),
    "listing": (listings.ListingRequest, listings.check_listing),
    "exercise": (exercises.ExerciseRequest, exercises.sheet),
    "marks": (exercises.ExerciseRequest, exercises.marks),
    "solution": (exercises.ExerciseRequest, exercises.solution),
}


def answer(job: str, request: str) -> str:
    """The job's reply; or an `error`, with the `field` of the form that it belongs beside."""
    sys.set_int_max_str_digits(limits.NUMBER_DIGITS)
    kind, run = _JOBS[job]
    try:
        with beside("form"):
            reply = run(msgspec.convert(json.loads(request), kind))
    except FieldError as error:
        reply = {"error": str(error), "field": error.field}
    except Exception:
        message = f"This is a bug in refcart. Please report it.\n\n{traceback.format_exc()}"
        reply = {"error": message, "field": "form"}
    return json.dumps(reply)


def about() -> dict[str, Any]:
    """What the page needs before Python has loaded."""
    return {
        "version": __version__,
        "most_bytes": limits.PAGE_BYTES,
        "limits": tables.LIMITS,
        "choices": {
            "criteria": _named(CRITERIA),
            "exercise_criteria": _named(EXERCISE_CRITERIA),
            "topics": {name: topic.title for name, topic in TOPICS.items()},
        },
    }


def _named(criteria: Any) -> dict[str, str]:
    return {name: name.replace("_", " ") for name in criteria}

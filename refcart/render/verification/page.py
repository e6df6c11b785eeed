"""One HTML page that needs no script, no network and no other file."""

from pathlib import Path

import jinja2

from refcart.conformance.results.verification import STATUSES, DrawnNode, Verification
from refcart.formats.files import to_json
from refcart.render.text import clipped, counted, safe
from refcart.render.verification import findings, wording

_MOST_NODES, _MOST_CELLS = 300, 5_000
_WIDTH, _HEIGHT = 164, 44
_STEP_ACROSS, _STEP_DOWN = 90, 76


def html_page(result: Verification) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plain=safe, clipped=clipped, counted=counted, json=to_json)
    environment.globals.update(words=wording, finding_words=findings, statuses=STATUSES)
    environment.globals.update(most_nodes=_MOST_NODES, most_cells=_MOST_CELLS)
    page = environment.get_template("page.html")
    return page.render(result=result, drawing=_drawing, box=(_WIDTH, _HEIGHT))


def _drawing(nodes: list[DrawnNode]) -> tuple[dict[int, tuple[int, int]], int, int]:
    """The corner of each node's box, and the width and the height of them all.

    Each node stands between its left branch and its right, so no two boxes meet.
    """
    corners: dict[int, tuple[int, int]] = {}
    waiting = [(0, 0, False)]
    while waiting:
        index, depth, left_is_drawn = waiting.pop()
        if nodes[index].children and not left_is_drawn:
            left, right = nodes[index].children
            waiting += [(right, depth + 1, False), (index, depth, True), (left, depth + 1, False)]
        else:
            corners[index] = 2 + len(corners) * _STEP_ACROSS, 2 + depth * _STEP_DOWN
    across, down = zip(*corners.values(), strict=True)
    return corners, max(across) + _WIDTH + 2, max(down) + _HEIGHT + 2

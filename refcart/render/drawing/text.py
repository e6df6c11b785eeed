"""A tree in characters: from the top down if it is small, and otherwise indented."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len

from refcart.render.drawing import Card, Drawing, centres, levels

_MOST_LEVELS = 4
_GAP = 4


def text_lines(drawing: Drawing, width: int) -> list[str]:
    lines = list(_top_down(drawing))
    if len(levels(drawing)) > _MOST_LEVELS or max(map(cell_len, lines)) > width:
        return list(_indented(drawing))
    return lines


def _parts(drawing: Drawing) -> dict[int, tuple[str, str, str]]:
    """For each node: the answer that leads to it with its name, its contents, and its headline."""
    answers = {node: f"{answer}: " for node, answer in drawing.answers.items() if answer}
    return {
        node: (answers.get(node, "") + card.name, _contents(card), _headline(card))
        for node, card in drawing.cards.items()
    }


def _contents(card: Card) -> str:
    counts = [chip.text for chip in card.chips]
    text = ", ".join(counts if len(counts) > 1 else filter(None, [card.size, *counts]))
    return f"({text})" if text else ""


def _headline(card: Card) -> str:
    text = " ".join(card.headline)
    return f"→ {text}" if card.fill else f"[ {text} ] {card.hidden}".rstrip()


def _top_down(drawing: Drawing) -> Iterator[str]:
    parts = _parts(drawing)
    widths = {node: max(map(cell_len, own)) for node, own in parts.items()}
    xs = {node: int(x) for node, x in centres(drawing, widths, _GAP).items()}
    for level in levels(drawing):
        for texts in zip(*(parts[node] for node in level), strict=True):
            if any(texts):
                yield _row((xs[n] - cell_len(t) // 2, t) for n, t in zip(level, texts, strict=True))
        ends = {node: [xs[child] for _, child in drawing.cards[node].children] for node in level}
        if any(ends.values()):
            yield _row((own[0], _fork(xs[node], own)) for node, own in ends.items() if own)


def _fork(x: int, ends: list[int]) -> str:
    signs = dict.fromkeys(ends, "┬") | {ends[0]: "┌", ends[-1]: "┐"}
    signs[x] = "┼" if x in signs else "┴"
    return "".join(signs.get(k, "─") for k in range(ends[0], ends[-1] + 1))


def _row(texts: Iterable[tuple[int, str]]) -> str:
    row = ""
    for start, text in texts:
        row += " " * (start - cell_len(row)) + text
    return row.rstrip()


def _indented(drawing: Drawing) -> Iterator[str]:
    parts, waiting = _parts(drawing), [(0, "", "")]
    while waiting:
        node, branch, rails = waiting.pop()
        yield branch + " ".join(filter(None, parts[node]))
        for k, (_, child) in enumerate(reversed(drawing.cards[node].children)):
            waiting.append(
                (child, rails + ("├─ " if k else "└─ "), rails + ("│  " if k else "   "))
            )

"""The colours that the pictures share."""

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777")
MAIN, ACCENT, QUIET = PALETTE[0], PALETTE[5], PALETTE[7]
INK, FAINT_INK, PAPER = "#111111", "#4a4a4a", "#ffffff"
QUESTION, ANSWER, LINE = "#1f2d3d", "#566779", "#7d8893"


def of_class(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def tint(colour: str, strength: float) -> str:
    """Mix with white: a `strength` of 0 gives white, and 1 the colour itself."""
    return "#" + "".join(
        f"{round(255 - (255 - c) * strength):02x}" for c in bytes.fromhex(colour[1:])
    )


def of_headline(fill: str | None) -> tuple[str, str]:
    """The fill and the ink of a card's headline: a leaf's own colour, or dark for a question."""
    return (fill, INK) if fill else (QUESTION, PAPER)

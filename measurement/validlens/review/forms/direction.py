"""Which way each paragraph of a text runs."""

import re
from typing import Literal

Direction = Literal["ltr", "rtl"]

# Hebrew, Arabic and the scripts in the blocks beside them, with their presentation forms.
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
_LETTER = re.compile(r"[^\W\d_]")


def directed(text: str) -> list[tuple[str, Direction]]:
    """Return a text in stretches of whole lines that run the same way, each with its direction.

    A line runs as most of its words do. A browser goes by the first letter, which sets a reply in Arabic from left to
    right if it opens with "Sure!". A line without words follows the line before it.
    """
    if not _RIGHT_TO_LEFT.search(text):
        return [(text, "ltr")]
    stretches: list[tuple[list[str], Direction]] = []
    for line in text.splitlines():
        direction = _direction(line)
        if stretches and direction in (None, stretches[-1][1]):
            stretches[-1][0].append(line)
        else:
            stretches.append(([line], direction or "ltr"))
    return [("\n".join(lines), direction) for lines, direction in stretches]


def _direction(line: str) -> Direction | None:
    initials = [letter[0] for word in line.split() if (letter := _LETTER.search(word))]
    if not initials:
        return None
    lead = 2 * len(_RIGHT_TO_LEFT.findall("".join(initials))) - len(initials)
    return "rtl" if lead > 0 or (lead == 0 and _RIGHT_TO_LEFT.match(initials[0])) else "ltr"

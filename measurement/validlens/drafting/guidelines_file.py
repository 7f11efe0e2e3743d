"""Reads the file of guidelines and anchors that `validlens quick` takes."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from validlens.errors import InputError, option
from validlens.instruments.scales import Categorical, Scale
from validlens.tables.readers.raw import decode, read_bytes

_HEADING = re.compile(r"[#*\s]*anchors[:*\s]*", re.IGNORECASE)
_ANCHOR = re.compile(r"(?:[-*•]\s+)?(?P<answer>[^:]+):\s*(?P<meaning>\S.*)")


@dataclass(frozen=True)
class Guidelines:
    """What a judge and the raters are told beyond the concept's one sentence.

    Attributes:
        name: The file's name.
        text: All that stands before the anchors.
        anchors: What each answer means, in the file's spelling and order.
    """

    name: str = ""
    text: str = ""
    anchors: dict[str, str] = field(default_factory=dict)

    def anchored(self, scale: Scale) -> Scale:
        """Return a scale with these anchors, if it is one with options.

        Raises:
            InputError: If an anchor is for an answer that is not on the scale, or two are for the same.
        """
        meanings: dict[str, str] = {}
        for answer, meaning in self.anchors.items():
            if (code := scale.parse(answer)) is None:
                raise InputError(
                    f"{self.name} has an anchor for {answer[:40]!r}, and an answer is {scale}. Mend the anchor, or "
                    f"check {option('scale')} and {option('options')}."
                )
            if scale.label(code) in meanings:
                raise InputError(f"{self.name} has two anchors for {scale.label(code)!r}. Keep one.")
            meanings[scale.label(code)] = meaning
        return scale.replace(anchors=meanings) if isinstance(scale, Categorical) else scale

    def words(self, scale: Scale) -> str:
        """Return the text, followed by the anchors where the scale has no options to hold them."""
        if isinstance(scale, Categorical):
            return self.text
        points = [f"- {answer} means: {meaning}" for answer, meaning in self.anchors.items()]
        return "\n".join([self.text, *points]).strip()


def read_guidelines(path: Path) -> Guidelines:
    """Read plain text that may end with a line `Anchors:`, and under it a line `ANSWER: meaning` for each anchor.

    Raises:
        InputError: If the file is empty or no text, or a line under that heading is no anchor.
    """
    data = read_bytes(path)
    if data.startswith((b"PK\x03\x04", b"%PDF", b"{\\rtf", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path.name} is a document, and guidelines are plain text. Save it as .txt or .md.")
    lines = decode(path.name, data)[0].splitlines()
    end = next((place for place, line in enumerate(lines) if _HEADING.fullmatch(line)), len(lines))
    anchors: dict[str, str] = {}
    for number, line in enumerate(lines[end + 1 :], start=end + 2):
        if not line.strip():
            continue
        if not (found := _ANCHOR.fullmatch(line.strip())):
            raise InputError(
                f"{path.name}, line {number}: this is no anchor. Write each on one line, as in '1: Not rude at all', "
                "and put all other text before 'Anchors:'."
            )
        if (answer := found["answer"].strip()) in anchors:
            raise InputError(f"{path.name}, line {number}: {answer!r} already has an anchor. Keep one.")
        anchors[answer] = found["meaning"]
    text = "\n".join(lines[:end]).strip()
    if not text and not anchors:
        raise InputError(f"{path.name} holds no guidelines.")
    return Guidelines(path.name, text, anchors)

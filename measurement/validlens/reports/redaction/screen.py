"""Takes known names and texts, and whatever looks like an address or a file, out of a text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

WITHHELD, A_FILE = "[withheld]", "[a file]"
SHORTEST_QUOTATION = 20
"""A shorter text may turn up in any sentence by chance."""

_WORD = re.compile(r"""[^\s“”"'`()<>\[\]{},;|]+""")
_URL = re.compile(r"[a-z][a-z0-9+.-]{1,20}://|www\.", re.IGNORECASE)
_ADDRESS = re.compile(
    r"\w@[\w-]+\.[\w.-]*[a-z]{2}|^localhost\b|\b\d{1,3}(\.\d{1,3}){3}\b|\.[a-z]+:\d{2,5}\b", re.IGNORECASE
)
_PRIVATE_HOST = re.compile(r"[^.]*|[\d.]+|.*\.(local|internal|lan|corp|home|intranet|test)")
_FILE = re.compile(
    r"(^|=)((~\w*|\.{1,2})[/\\]\w|/[\w.-]+/|[a-z]:[/\\]|\\\\)"
    r"|\w\.(csv|tsv|xlsx?|ods|jsonl?|ndjson|parquet|txt|md|py|ipynb|eval|log|zip|gz|ya?ml|pdf|docx?|png|jpe?g|gguf)$",
    re.IGNORECASE,
)
_OUR_FILES = {"questions.csv", "disagreements.csv", "run.json", "report.json"}
_STARTS = re.compile(r"(?<![^\W_])\S|[^\w\s]")


class Finder:
    """Finds any of very many phrases in a text, as whole words. The time that it takes does not grow with them."""

    def __init__(self, phrases: Iterable[str], *, any_case: bool = False) -> None:
        self._any_case = any_case
        self._phrases = {self._key(phrase): phrase for phrase in phrases if phrase}
        lengths: dict[str, set[int]] = {}
        for key in self._phrases:
            lengths.setdefault(key[: _start_of(key)], set()).add(len(key))
        self._lengths = {start: sorted(found, reverse=True) for start, found in lengths.items()}

    def matches(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield each phrase in a text with its place. Of those that start at one place, the longest comes first."""
        if not self._phrases:
            return
        key = self._key(text)
        for start in (word.start() for word in _STARTS.finditer(key)):
            for opening in (SHORTEST_QUOTATION, 3, 1):
                for length in self._lengths.get(key[start : start + opening], ()):
                    end = start + length
                    is_cut = key[end - 1 : end].isalnum() and key[end : end + 1].isalnum()
                    if not is_cut and end <= len(key) and key[start:end] in self._phrases:
                        yield start, self._phrases[key[start:end]]

    def _key(self, text: str) -> str:
        # The one letter that grows in lower case would move every place after it.
        return text.replace("İ", "I").lower().replace("_", " ") if self._any_case else text


def _start_of(phrase: str) -> int:
    return next(length for length in (SHORTEST_QUOTATION, 3, 1) if len(phrase) >= length)


class Replacements:
    """Phrases, each with what takes its place."""

    def __init__(self, table: Mapping[str, str], *, any_case: bool = False) -> None:
        self._table, self._finder = table, Finder(table, any_case=any_case)

    def __call__(self, text: str) -> str:
        """Return a text with each phrase replaced."""
        pieces, done = [], 0
        for start, phrase in self._finder.matches(text):
            if start >= done:
                pieces += [text[done:start], self._table[phrase]]
                done = start + len(phrase)
        return "".join([*pieces, text[done:]])


@dataclass(frozen=True)
class Screen:
    """What is taken out of every text that stays.

    Attributes:
        without_quotations: The items' texts and the judge's replies.
        places: The names of the study's files and servers.
        asked: What the user asked to withhold.
        people: The names of people.
    """

    without_quotations: Replacements
    places: Replacements
    asked: Replacements
    people: Replacements

    def __call__(self, text: str, *, is_citation: bool = False) -> str:
        """Return a text without what is private. A citation keeps its names, and any address that looks public."""
        text = self.asked(self.places(self.without_quotations(text)))
        text = _WORD.sub(lambda word: _without_address(word[0], is_citation=is_citation), text)
        return text if is_citation else self.people(text)


def host_of(url: str) -> str:
    """Return the name of an address's server, or nothing if it has none."""
    try:
        return urlsplit(url if "//" in url else f"//{url}").hostname or ""
    except ValueError:
        return ""


def _without_address(found: str, *, is_citation: bool) -> str:
    word = found.rstrip(".?!:")
    stop = found[len(word) :]
    if _URL.search(word):
        is_public = "@" not in word and not _PRIVATE_HOST.fullmatch(host_of(word))
        return found if is_citation and is_public else WITHHELD + stop
    if _ADDRESS.search(word):
        return WITHHELD + stop
    return A_FILE + stop if _FILE.search(word) and word not in _OUR_FILES else found

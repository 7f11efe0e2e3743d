"""The files that a report may be written over, and the reports that a new run leaves out of date."""

import json
import re
import zlib
from pathlib import Path

from validlens.errors import InputError
from validlens.files import is_our_page, is_ours
from validlens.study.saved import reviews, run_folder
from validlens.wording import series

_JSON_KEYS = ({"lenses", "findings", "fingerprints"}, {"candidates", "minimums"}, {"verdicts", "relabelling"})
"""Those that tell a report, a comparison and a diff."""
_FIRST_SECTION = re.compile(rb'^## <a id="[^"]*"></a>1\. ', re.MULTILINE)
_PDF_OBJECTS = re.compile(rb"/Type /ObjStm[^>]*/FlateDecode[^>]*>>\s*stream\s(.*?)endstream", re.DOTALL)


def check_target(path: Path) -> None:
    """Refuse to write a report over a folder, a saved run's data or the reviews that people have sent in."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file, such as {path / 'report.html'}.")
    name = path.name.lower()
    if name in (*run_folder.FILES, run_folder.MANIFEST) and run_folder.holds_run(path.parent):
        raise InputError(f"{path} is part of a saved run, which a report would destroy. Give it another name.")
    if name == reviews.FILE and (path.exists() or run_folder.holds_run(path.parent)):
        raise InputError(f"{path} is where a run's reviews and sign-offs are kept. Give the report another name.")


def outdated_reports(folder: Path) -> str | None:
    """Return a warning if a run was just saved beside reports that were written of an earlier one."""
    others = [file for file in sorted(folder.glob("*report*.*")) if file.name not in run_folder.listed(folder)]
    if not (names := [file.name for file in others if is_ours(file, is_report)]):
        return None
    return f"This run does not update {series(names)} in {folder}. `validlens report` writes a current one."


def is_report(path: Path) -> bool:
    """Return whether validlens wrote a file as a report or a comparison, in any format and under any name."""
    if is_our_page(path):
        return True
    content = path.read_bytes()
    if content.startswith(b"%PDF"):
        packed = (zlib.decompressobj().decompress(each) for each in _PDF_OBJECTS.findall(content))
        return any(b"/Creator (validlens)" in objects for objects in packed)
    if content.startswith(b"{"):
        return any(map(set(json.loads(content)).issuperset, _JSON_KEYS))
    return content.startswith(b"# ") and _FIRST_SECTION.search(content) is not None

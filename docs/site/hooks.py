"""MkDocs hooks that turn the repository's Markdown into the site.

Pages link to each other, and to files outside docs/, as they do in the repository. The README becomes the home page,
any other file that a page links to is brought into the site, and a public name in backticks leads to its reference.
"""

import posixpath
import re
import sys
from pathlib import Path

from mkdocs.structure.files import File

sys.path.insert(0, str(Path(__file__).parent))

import command_reference
import python_reference

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"(^```.*?^```)", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#]+")
NAME = re.compile(r"(?<!\[)`([\w.]+)(\([^`]*\))?`(?!\])")

_sources = {}
"""The repository's path of each page that comes from outside docs/, by its path in the site."""


def on_files(files, config):
    """Add the generated reference, the README, and every file outside docs/ that a page links to."""
    for path, text in (command_reference.pages() | python_reference.pages()).items():
        if written := files.get_file_from_path(path):
            text = f"{written.content_string}\n{text}"
            files.remove(written)
        files.append(File.generated(config, path, content=text))

    waiting = ["README.md"]
    for page in files.documentation_pages():
        waiting += _targets(page.content_string, f"docs/{page.src_uri}")
    while waiting:
        source = waiting.pop()
        path = _in_site(source)
        if files.get_file_from_path(path) or not (ROOT / source).is_file():
            continue
        _sources[path] = source
        if source.endswith(".py"):
            listing = (
                f"---\nsearch:\n  exclude: true\n---\n# {source}\n\n````python\n{(ROOT / source).read_text()}````\n"
            )
            files.append(File.generated(config, path, content=listing))
        else:
            files.append(File.generated(config, path, abs_src_path=str(ROOT / source)))
        if source.endswith(".md"):
            waiting += _targets((ROOT / source).read_text(), source)
    return files


def on_page_markdown(markdown, page, **_):
    """Point a page's links at the site's copies, and its public names at the reference. Rank how-to pages first."""
    path = page.file.src_uri
    source = _sources.get(path, f"docs/{path}")
    if path.startswith("how-to/"):
        page.meta["search"] = {"boost": 3}

    def relative(target):
        return posixpath.relpath(target, posixpath.dirname(path) or ".")

    def to_reference(name):
        target = python_reference.addresses().get(name[1])
        return f"[{name[0]}]({relative(target)})" if target else name[0]

    def linked(prose):
        prose = LINK.sub(lambda link: relative(_in_site(_resolved(link[0], source))), prose)
        return "\n".join(line if line.startswith("#") else NAME.sub(to_reference, line) for line in prose.split("\n"))

    return "".join(part if part.startswith("```") else linked(part) for part in FENCE.split(markdown))


def _targets(markdown, source):
    return [_resolved(link, source) for link in LINK.findall(FENCE.sub("", markdown))]


def _resolved(link, source):
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), link))


def _in_site(source):
    if source == "README.md":
        return "index.md"
    if source.startswith("docs/"):
        return source.removeprefix("docs/")
    return f"repository/{source}.md" if source.endswith(".py") else f"repository/{source}"

"""Sets a form as one page that needs no other file and can reach no server."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment
from markupsafe import Markup

from validlens.reports.document import printable
from validlens.reports.writers.html import templates_of, to_excerpt
from validlens.review.form_file import Key, header_text, key_text
from validlens.review.forms.direction import directed
from validlens.review.forms.layout import Form
from validlens.spec import fingerprint


def to_page(form: Form) -> str:
    """Return a page that is read from top to bottom."""
    keys = [question.key for part in form.parts for card in part.cards for question in card.questions]
    return rendered("form", form, keys, f"{form.header.form}.xlsx", {})


def rendered(kind: str, form: Form, keys: Sequence[Key], sheet: str, data: dict[str, Any], **values: Any) -> str:
    """Return a page made of the three templates `kind`.html, .css and .js.

    Args:
        kind: The name of the templates.
        form: The form.
        keys: With the header, they make the name under which a browser keeps the answers.
        sheet: The name of the workbook to use where scripts do not run.
        data: What the script is given.
        **values: Anything more that the template uses.
    """
    page = {"name": f"validlens-{fingerprint(form.header, keys)[:24]}", "header": header_text(form.header), **data}
    return printable(
        _templates().get_template("base.html").render(kind=kind, form=form, sheet=sheet, page=page, **values)
    )


@cache
def _templates() -> Environment:
    templates = templates_of("validlens.review.forms")
    templates.filters |= {"key": key_text, "directed": directed, "excerpt": lambda report: Markup(to_excerpt(report))}
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return templates

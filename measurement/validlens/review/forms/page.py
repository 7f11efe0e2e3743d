"""Sets a form as one page that needs no other file and can reach no server."""

from functools import cache

from jinja2 import Environment

from validlens.reports.document import printable
from validlens.reports.writers.html import templates_of
from validlens.review.form_file import header_text, key_text
from validlens.review.forms.layout import Form
from validlens.spec import fingerprint


def to_page(form: Form) -> str:
    """Return the page."""
    keys = [question.key for part in form.parts for card in part.cards for question in card.questions]
    # The browser keeps answers under this name, so another form, or another draw of items, starts empty.
    name = f"validlens-{fingerprint(form.header, keys)[:24]}"
    header = header_text(form.header)
    return printable(_templates().get_template("form.html").render(form=form, name=name, header=header))


@cache
def _templates() -> Environment:
    templates = templates_of("validlens.review.forms")
    templates.filters["key"] = key_text
    return templates

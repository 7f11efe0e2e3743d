"""Files as people send them back, made from a saved run's own forms."""

import json
from datetime import UTC, datetime, timedelta

import openpyxl

import validlens as vl
from review.forms import fill


def hour(number):
    return datetime(2021, 1, 1, tzinfo=UTC) + timedelta(hours=number)


class Post:
    """Exports a run's forms once, and fills in copies of them."""

    def __init__(self, run, ratings=20):
        self.run, self.forms, self.folder = run, run.parent / "forms", run.parent / "post"
        self.folder.mkdir(exist_ok=True)
        vl.export_review(vl.Run.load(run), self.forms, ratings=ratings, spot_checks=4)

    def keys(self, form):
        """Return a form's header and the keys of its questions."""
        sheet = openpyxl.load_workbook(self.forms / f"{form}.xlsx").worksheets[0]
        cells = [cell for (cell,) in sheet.iter_rows(min_row=2, min_col=3, max_col=3, values_only=True) if cell]
        header = "".join(cell.removeprefix("header:") for cell in cells if cell.startswith("header:"))
        return json.loads(header), [tuple(json.loads(cell)) for cell in cells if not cell.startswith("header:")]

    def subjects(self, form, topic):
        """Return the start of the keys of each item on a form, in the order shown."""
        size = {"rating": 3, "spot": 4}[topic]
        return list(dict.fromkeys(key[:size] for key in self.keys(form)[1] if key[0] == topic))

    def ratings(self, given):
        """Return answers to the rating form, from a mapping of places on it to `yes`, `no` or `skip`."""
        items = self.subjects("rate", "rating")
        skips = {(*items[place], "skip"): "yes" for place, answer in given.items() if answer == "skip"}
        return skips | {(*items[place], "insults", "answer"): it for place, it in given.items() if it != "skip"}

    def download(self, name, form, said, *, at, by="Ann", token="a", times=None, quote=False):
        """Write a page's download. Without `times` it is as the first release's pages made it."""
        header, keys = self.keys(form)
        you = {("sign", "by"): by} if form == "sign-off" else {("you", "by"): by, ("you", "may_quote"): ""}
        if quote and form != "sign-off":
            you["you", "may_quote"] = "yes"
        answers = (dict.fromkeys(keys, "") if times is None else {}) | you | said
        fields = {"header": header, "token": token, "made": hour(at).isoformat()}
        fields["answers"] = {json.dumps(key): answer for key, answer in answers.items()}
        if times is not None:
            fields["times"] = {json.dumps(key): hour(number).isoformat() for key, number in times.items()}
        (path := self.folder / name).parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(fields))
        return path

    def workbook(self, name, form, answer, *, at):
        return fill(self.forms / f"{form}.xlsx", answer, self.folder / name, at=hour(at).replace(tzinfo=None))


def rated(run):
    """Return each rater's answers by item, as the figures use them. A skip is None."""
    rows = run.to_frame("observations").query("instrument == 'reviewers' and form != 'set'")
    found = {}
    for row in rows.itertuples():
        found.setdefault(row.rater, {})[row.item] = row.option or None
    return found


def refusal(folder, *files, **options):
    """Import files of which the last must be refused, and return why."""
    receipt = vl.import_reviews(folder, files, **options)[-1]
    assert receipt.outcome == "refused", receipt.message
    return receipt.message


def printed(run, folder):
    """Return a run's report in every format but PDF."""
    return "".join(vl.render(run, folder / f"printed.{kind}").read_text() for kind in ("html", "md", "json"))

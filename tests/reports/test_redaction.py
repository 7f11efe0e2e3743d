"""Markers planted in all that a user supplies are in no redacted format, or are on the list of what was kept."""

import json
import re
import shutil
import zlib
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import validlens as vl
from builders import CONTEXT, study
from mock_server import completion
from planted import every_check
from planted.markers import PRIVATE_RECORDS, markers_for, markers_in, planted, records_within, text_fields
from report_runs import Page, pdf_pages
from validlens import validity as v
from validlens.reports.redaction.allowed import As, allowed_of
from validlens.study.lock import Change, Lock
from validlens.study.sign_off import SignOff
from validlens.validity.reviews import Rating, UseJudgement

N = 40
ANSWERS = ["yes", "no"] * (N // 2)
JUDGED = [*ANSWERS[: N - 8], *["no"] * 7, "zqxreply, which cannot be read"]
TABLE = pd.DataFrame(
    {
        "zqxid": [f"zqxid{row}@example.org" for row in range(N)],
        "zqxtext": [f"The zqxtext of reply number {row}." for row in range(N)],
        "zqxprompt": "zqxprompt",
        "zqxchat": [f"zqxchat{row // 2}" for row in range(N)],
        "zqxunused": "zqxunused",
        "zqteam": ["zqnorth"] * 10 + ["zqsouth"] * 20 + ["zqxmail@example.org"] * 10,
        "zqbot": ["zqold", "zqold", "zqnew", "zqnew"] * (N // 4),
        "zqxjudge": JUDGED,
        "Zqxann": ANSWERS,
        "Zqxbo": ["no", *ANSWERS[1:]],
    }
)
GROUPS = {"zqnorth", "zqsouth", "zqold", "zqnew"}
ID = TABLE["zqxid"][0]


def listed(public):
    return "\n".join(text for texts in public.kept.values() for text in texts)


def printed(public, folder):
    return "\n".join(vl.render(public, folder / f"r.{ending}").read_text("utf-8") for ending in ("html", "md", "json"))


def assert_safe(shown, kept):
    """Return the markers that were shown."""
    found = markers_in(shown)
    assert {each for each in found | markers_in(kept) if each.startswith("zqx")} == set()
    assert found - markers_in(kept) == set()
    return found


def pdf_objects(file):
    """Return all of a PDF but its drawing and fonts: the metadata, bookmarks, links and text alternatives."""
    packed = re.findall(rb"/ObjStm.*?stream\r?\n(.*?)endstream", file.read_bytes(), re.DOTALL)
    plain = re.sub(rb"(?s)stream.*?endstream", b"", file.read_bytes())
    objects = b"".join([plain, *map(zlib.decompress, packed)]).decode("latin-1")
    return re.sub("(?i)<(feff[0-9a-f]*)>", lambda text: bytes.fromhex(text[1]).decode("utf-16"), objects)


class Careless(vl.Check):
    """A user's check that puts what is private where it should not."""

    lens = "predictive"

    def examine(self, evidence):
        text, id_ = evidence.items.texts[3], evidence.items.ids[3]
        line = planted(v.Series, x=["zqnorth", "zqbar"], y=[1, 2])
        yield planted(
            vl.Finding,
            summary=f"Zqxann read “{text}” ({id_}) in /home/zqxhome/zqxfile.csv, at http://zqxhost:8000/v1.",
            verdict="inconclusive",
            by="zqteam",
            group="zqnorth",
            indicator=None,
            reference=None,
            exhibits=[
                planted(v.Exhibit, rows=[["zqcell"]]),
                v.Exhibit(title="zqxtitle", columns=["zqxcolumn"], rows=[["zqxcell"]], private=True),
            ],
            charts=[planted(v.Chart, kind="bars", series=[line])],
            cases=[planted(v.Case, item=id_)],
            judgements=[v.Judgement(by="zqxjudgementby", kind="human", text="zqxjudgementtext")],
        )


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """A run with a marker in every field. Only those that refer to another, or to the data, are given by hand."""
    file = tmp_path_factory.mktemp("zqxfolder") / "zqxname of zqxfile.csv"
    TABLE.to_csv(file, index=False)
    revision = planted(vl.Revision, strategy="refining", clauses=())
    concept = planted(
        vl.SystematizedConcept,
        background=planted(vl.BackgroundConcept, meanings={name: planted(vl.Meaning) for name in ("zqin", "zqout")}),
        adopts=["zqin"],
        sets_aside={"zqout": "zqreason"},
        phenomena={"zqsign": planted(vl.Phenomenon, examples=["zqexample", "zqxprompt", TABLE["zqxtext"][1]])},
        revises=revision,
    )
    indicator = planted(vl.Indicator, reflects="zqsign", scale=vl.Binary(anchors={"yes": "zqanchor"}))
    answered = {"response": planted(vl.Response, outcome="declined")}
    review = planted(
        vl.Review,
        kind="human",
        may_quote=True,
        version=concept.version,
        wording=None,
        context=None,
        comments=[planted(vl.Comment, clause="definition", stance="unclear", **answered)],
        harms=[planted(vl.Harm, **answered)],
        use=planted(UseJudgement, acceptable="no"),
        spot_checks=[planted(vl.SpotCheck, item=ID, digest=None, shown="yes", fits="yes", should_count="no")],
        ratings=[planted(Rating, item=ID, digest=None, indicator="zqasked", answer="yes", also_reasonable=["no"])],
        qualified=planted(vl.Attestation),
    )
    source = {"path": file, "id": "zqxid", "notes": ["zqxnote"]}
    bar = planted(vl.Bar, low=0.5)
    earlier = study({"judge": ["yes", "no"]}, title="zqearlier", checks=[v.content.Completeness()]).interrogate()
    run = planted(
        vl.Study,
        operationalization=planted(
            vl.Operationalization, concept=concept, indicators={"zqasked": indicator}, revises=revision
        ),
        instrument=vl.Ratings(
            name="zqjudge", label="zqlabel", raters="zqxjudge", kind="model", models=["zqmodel", "/srv/zqxmodels/m"],
            off_scale="missing", **source
        ),
        references=[
            vl.Ratings(name="zqpanel", raters=["Zqxann", "Zqxbo"], qualified=planted(vl.Attestation), **source),
            vl.Ratings(name="Zqxbo", raters="Zqxbo", **source),
        ],
        items=vl.Items(text="zqxtext", prompt="zqxprompt", cluster="zqxchat", group="zqteam", system="zqbot", **source),
        context=planted(vl.Context, requires=[], waives={"repeats": "zqwaiver"}, use="estimate"),
        claims=[planted(vl.Claim, group="zqnew", under="zqold", over=None, by=None, option=None, indicator=None)],
        checks=[
            v.convergent.Agreement(reference="zqpanel", by="zqteam", expect=bar),
            v.convergent.Agreement(reference="Zqxbo"),
            v.reliability.Raters(reference="zqpanel"),
            v.hypothesis.KnownGroups(column="zqteam", higher="zqnorth", lower="zqsouth", known_from="zqknown"),
            v.content.Completeness(),
            v.content.ClauseReview(),
            v.consequential.Harms(),
            v.face.SpotChecks(),
            Careless(),
        ],
        reviews=[review],
        carried=[earlier.carry()],
        drafted_from=None,
        recorded=None,
        lock=None,
    ).interrogate()  # fmt: skip
    run = run.replace(lock=Lock(locked=run.created, fingerprint="0", changes=[planted(Change)]))
    terms = {"signed": date(2020, 1, 2), "expires": date(2999, 1, 1), "conclusion": "fit_with_limits"}
    return run.replace(sign_offs=[planted(SignOff, by="Zqsigner", fingerprints=run.signed_parts, **terms)])


def test_every_marker_is_gone_or_listed(marked, tmp_path):
    full = markers_in(printed(marked, tmp_path))
    assert full >= {"zqxid0", "zqxtext", "zqxann", "zqxreviewby", "zqxreply", "zqxbarby", "zqxattestationbasis"}
    public = vl.redact(marked)
    shown = assert_safe(printed(public, tmp_path), listed(public))
    assert shown >= {"zqsigner", "zqstudytitle", "zqsystematizedconceptdefinition", "zqknown", "zqmodel", *GROUPS}


def test_the_run_itself_holds_nothing_private_for_a_new_page_to_print(marked):
    public = vl.redact(marked)
    tables = (public.items.frame, public.observations.frame, public.observations.raters)
    held = [public.model_dump_json(), *(table.to_csv() for table in tables), repr(public.observations.details)]
    assert_safe("\n".join([*held, *public.notes]), listed(public))


def test_no_setting_of_any_instrument_or_check_is_kept_unlisted(marked):
    kinds = [each for each in records_within(vl.Study) if issubclass(each, vl.Instrument | vl.Check | vl.Backend)]
    assert len(kinds) > 50
    settings = [markers_for(each) | {"type": each.type_name()} for each in kinds]
    declared = marked.declaration | {"references": settings, "chatbot": markers_for(vl.Chatbot)}
    declared["checks"] = [*declared["checks"], *settings]
    public = vl.redact(marked.replace(declaration=declared))
    assert_safe(public.model_dump_json(), listed(public))


def test_a_new_field_is_withheld_until_it_is_allowed(marked):
    class Wider(vl.Context):
        owner: str

    assert "owner" in text_fields(Wider)
    public = vl.redact(marked.replace(context=Wider(**dict(CONTEXT), owner="Zqxowner")))
    assert public.context.owner == "[withheld]"


def test_no_field_that_reports_print_is_withheld_by_oversight():
    of_reviews = {*PRIVATE_RECORDS, "Point", "Attestation", "Judgement", "Objection", "Contribution"}
    withheld = {
        f"{model.__name__}.{name}"
        for model in records_within(vl.Run)
        if model.__name__ not in of_reviews and not model.__module__.startswith("validlens.reports")
        for name, form in allowed_of(model).fields.items()
        if form is As.WITHHELD
    }
    people = {"SystematizedConcept.decided_by", "SignOff.dissent", "Share.rater", "Rounds.renamed", "Sample.raters"}
    bars = {f"{name}.by" for name in ("Bar", "AtLeast", "AtMost", "Between")}
    data = {"Sample.folder", "FixedSet.cells", "Counts.column", "Counts.counts"}
    data |= {f"Level.{name}" for name in ("by", "group", "indicator", "option")}
    declared = {"Run.declaration", "Run.defaults", "Series.declaration"}
    assert withheld == people | bars | data | declared, "give a new field its form in reports/redaction/allowed.py"


def test_the_pages_that_a_pdf_is_set_from_are_as_safe(marked, tmp_path, monkeypatch):
    # Setting this run's many pages is slow, so the next test sets a small one.
    monkeypatch.setattr("weasyprint.HTML", lambda string, **_: SimpleNamespace(write_pdf=lambda **_: string.encode()))
    public = vl.redact(marked, mask=["groups", "systems"], withhold="zqstudytitle")
    shown = assert_safe(vl.render(public, tmp_path / "r.pdf").read_text("utf-8"), listed(public))
    assert shown & {"zqsigner", "zqstudytitle", *GROUPS} == {"zqsigner"}


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="install poppler-utils")
def test_a_pdf_and_its_metadata_are_as_safe(tmp_path):
    columns = {"id": list(TABLE["zqxid"][:2]), "judge": ["yes", "no"], "Zqxann": ["no", "no"], "team": "zqxnorth"}
    title = "Did zqkept zqxproject please Zqxann in /home/zqxhome/zqxfile.csv?"
    run = study(columns, humans=["Zqxann"], items={"group": "team"}, title=title).interrogate()
    file = vl.render(vl.redact(run, mask="groups", withhold="zqxproject"), tmp_path / "r.pdf")
    objects = pdf_objects(file)
    assert "/Title (Did zqkept [withheld] please [withheld] in [a file]?)" in objects
    assert "/Outlines" in objects
    # A narrow column breaks a long marker, so here only its start is looked for.
    shown = " ".join([*pdf_pages(file), objects]).lower()
    assert ("group 1" in shown, "zqx" in shown) == (True, False)


def test_figures_verdicts_steps_and_signatures_are_the_same_in_every_edition(marked, tmp_path):
    def substance(run):
        report = json.loads(vl.render(run, tmp_path / "r.json").read_text())
        rows = [row for name in ("measurements", "findings", "claims", "differences") for row in report[name]]
        figures = [(row["value"], row["low"], row["high"], row.get("verdict")) for row in rows]
        steps = [re.sub("“(System .|zqold|zqnew)”", "a system", step) for step in report["next_steps"]]
        wholes = [report[name] for name in ("conclusion", "lenses", "labelling", "fingerprint", "signatures")]
        return figures, steps, wholes

    assert substance(vl.redact(marked, mask=["groups", "systems"])) == substance(marked)
    assert vl.redact(marked).next_steps == marked.next_steps
    assert marked.signatures[0].status == "valid"


def test_groups_and_systems_are_masked_apart_and_alike_everywhere(marked, tmp_path):
    public = vl.redact(marked, mask="systems")
    assert assert_safe(printed(public, tmp_path), listed(public)) & GROUPS == {"zqnorth", "zqsouth"}
    names = {mine.group: theirs.group for mine, theirs in zip(marked.measurements, public.measurements, strict=True)}
    assert {names["zqold"], names["zqnew"]} == {"System 1", "System 2"}
    assert public.claims[0].claim == f"{names['zqnew']} under {names['zqold']}"
    assert list(public.items.cells("zqbot")) == [names[each] for each in TABLE["zqbot"]]
    assert [case.item for each in public.findings if each.check == "Careless" for case in each.cases] == ["#4"]


def test_every_built_in_check_keeps_to_the_list_and_to_the_masks():
    world = every_check.world("binary", 0)
    items = world.items.assign(
        id="zqxid" + world.items["id"],
        text="zqxtext " + world.items["text"],
        bot="zqbot" + world.items["bot"],
        problem="zqx" + world.items["problem"],
        **{name: "000 " + world.items[name] for name in ("team", "taker")},  # The checks find these by what follows.
    )
    ratings = world.ratings.assign(
        id="zqxid" + world.ratings["id"], rater="zqx" + world.ratings["rater"], age="zq" + world.ratings["age"]
    )
    run = every_check.interrogate(every_check.World("binary", items, ratings))
    public = vl.redact(run)
    assert assert_safe(public.model_dump_json(), listed(public)) >= {"zqbota", "zqold"}
    assert {"a plant", "a poll", "000 north"} <= set(listed(public).splitlines())
    masked = vl.redact(run, mask=["groups", "systems"])
    held = masked.model_dump_json()
    assert (markers_in(held), "000 t" in held, "north" in held) == (set(), False, False)


@pytest.fixture
def published(command, tmp_path, monkeypatch):
    """Makes a run by a command, and returns the markers in its redacted reports, having checked them."""
    monkeypatch.chdir(tmp_path)

    def publish(*arguments, options=("--redact",)):
        if arguments:
            made = command(*arguments, "--concept", "zqconcept", "--out", "zqxrun")
            assert made.status == 0, made.err
        told = command("report", "zqxrun", "--out", "r.html", *options).out
        shown = Path("r.html").read_text("utf-8")
        if options == ("--redact",):
            shown += printed(vl.redact(vl.Run.load("zqxrun")), tmp_path)
        assert "127.0.0.1" not in shown
        return assert_safe(shown, told.partition("To take out more")[0])

    return publish


FILE = "zqxmy zqxfile.csv"
PEOPLE = ["--id", "zqxid", "--humans", "Zqxann,Zqxbo", "--humans-checked", "trained by Zqxcy"]


def test_quick_with_a_live_judge(published, serve):
    TABLE.assign(zqxcontext="zqxcontext", zqxsystem="zqxsystem").to_csv(FILE, index=False)
    Path("zqxguide.txt").write_text("Ask zqxcy@example.org about zqguidelines.")
    server = serve(lambda call: completion("Yes. It is zqxreason, and rude."))
    shown = published(
        "quick", FILE, *PEOPLE, "--judge-model", "zqmodel", "--judge-url", server.url, "--text", "zqxtext",
        "--prompt", "zqxprompt", "--context", "zqxcontext", "--system-prompt", "zqxsystem", "--cluster", "zqxchat",
        "--group", "zqteam", "--system", "zqbot", "--claim", "zqnew under zqold", "--waive", "repeats=zqwaiver",
        "--guidelines", "zqxguide.txt",
    )  # fmt: skip
    assert shown >= {"zqconcept", "zqguidelines", "zqmodel", *GROUPS}
    masks = ("--mask", "groups", "--mask", "systems", "--withhold", "ZQMODEL")
    assert published(options=masks) == shown - {"zqmodel", *GROUPS}


def test_quick_on_pairs(published):
    sides = {
        name: TABLE[name].map({"yes": "A", "no": "B"}).fillna("zqxbad") for name in ("zqxjudge", "Zqxann", "Zqxbo")
    }
    TABLE.assign(zqxrival=TABLE["zqbot"].map({"zqold": "zqnew", "zqnew": "zqold"}), **sides).to_csv(FILE, index=False)
    pair = ["--pair", "zqxtext,zqxprompt", "--pair-systems", "zqbot,zqxrival", "--judge-systems", "zqold"]
    assert published("quick", FILE, *PEOPLE, "--judge", "zqxjudge", *pair) >= {"zqold", "zqnew"}
    assert published(options=("--mask", "systems")) == {"zqconcept"}


def test_quick_on_a_rubric_and_after_a_round_of_labels(published, command):
    pd.concat([TABLE.assign(zqxcriterion=name) for name in ("zqclear", "zqkind")]).to_csv(FILE, index=False)
    rubric = ["--judge", "zqxjudge", "--id", "zqxid", "--text", "zqxtext", "--criterion", "zqxcriterion"]
    assert command("quick", FILE, *rubric, "--concept", "zqconcept", "--out", "zqxrun").status == 0
    assert command("label", "zqxrun", "--raters", "zqxdi", "--out", "round").status == 0
    pd.read_csv("round/zqxdi.csv").assign(zqclear="yes", zqkind="no").to_csv("round/zqxdi.csv", index=False)
    assert command("review", "import", "zqxrun", "round", "--qualified", "zqxbasis", "--by", "zqxed").status == 0
    assert published() >= {"zqclear", "zqkind"}
    assert "The corrected figure for" in Path("r.html").read_text("utf-8")


def test_later_periods(published, command):
    rows = pd.concat([TABLE] * 5).assign(zqxid=[f"zqxid{row}" for row in range(5 * N)])
    rows.to_csv(FILE, index=False)
    roles = ["--judge", "zqxjudge", "--text", "zqxtext", "--group", "zqteam", "--system", "zqbot"]
    assert command("quick", FILE, *PEOPLE, *roles, "--concept", "zqconcept", "--out", "march").status == 0
    rows.assign(zqteam="zqeast", zqxjudge="yes", zqxtext="Other zqxwords").to_csv("zqxin zqxapril.csv", index=False)
    assert command("apply", "march", "zqxin zqxapril.csv", "--out", "april").status == 0
    assert command("apply", "april", "zqxin zqxapril.csv", "--name", "zqmay", "--out", "zqxrun").status == 0
    assert published() >= {"zqmay", "zqeast"}
    assert "period 2" in Path("r.html").read_text("utf-8")
    assert published(options=("--mask", "groups", "--mask", "systems")) == {"zqconcept", "zqmay", "zqteam", "zqbot"}


def test_a_benchmark(published):
    rows = [(f"zqmodel{m}", f"zqxquestion{q}", int((m * 7 + q * q) % 11 < m + 2)) for m in range(8) for q in range(12)]
    pd.DataFrame(rows, columns=["zqxwho", "zqxwhat", "zqxscore"]).to_csv(FILE, index=False)
    Path("zqxother.csv").write_text("zqxwho,zqother\n" + "".join(f"zqmodel{m},{m}\n" for m in range(8)))
    shown = published(
        "benchmark", FILE, "--system", "zqxwho", "--question", "zqxwhat", "--score", "zqxscore", "--baseline",
        "zqmodel0", "--graded-by", "zqgrader", "--variant", "zqmodel1=zqmodel2", "--other-benchmarks", "zqxother.csv",
        "--claim", "zqmodel7 over zqmodel3",
    )  # fmt: skip
    assert shown >= {"zqmodel7", "zqother"}
    assert published(options=("--mask", "systems")) == {"zqconcept", "zqgrader", "zqother"}


def test_an_imported_log(published):
    shutil.copy(Path(__file__).parents[1] / "tables/logs/inspect.eval", "zqxmy zqxlog.eval")
    assert published("import", "zqxmy zqxlog.eval", "--score", "includes") == {"zqconcept"}


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Ask ann@corp.example.", "Ask [withheld]."),
        (r"See C:\Users\ann\notes, ~/work/x or (../a.xlsx)", "See [a file], [a file] or ([a file])"),
        ("Served at llm.corp.example:8000 and 10.0.0.7", "Served at [withheld] and [withheld]"),
        ("Is pass@1 of GPT-3.5 and/or org/model 1/2, e.g. at 10:30?", None),
    ],
)
def test_addresses_and_files_are_taken_out_of_prose(written, kept):
    assert vl.redact(study({"judge": ["yes", "no"]}, title=written).interrogate()).title == (kept or written)


def test_a_credit_keeps_its_public_address_and_plain_words_are_left_alone(tmp_path):
    columns = {"judge": ["yes", "no"] * 4, "human": ["no"] * 8, "kind": ["other", "yes"] * 4}
    credits = ["Data: https://example.org/set.csv, mirrored at http://files.internal/set"]
    checks = [
        v.convergent.Agreement(reference="panel", by="kind"),
        v.consequential.ErrorGaps(reference="panel", by="kind"),
    ]
    run = study(columns, humans=["human"], credits=credits, checks=checks, title="Did a human agree?").interrogate()
    public = vl.redact(run, mask="groups")
    assert public.credits == ("Data: https://example.org/set.csv, mirrored at [withheld]",)
    assert public.title == run.title
    assert [each.question for each in public.findings] == [each.question for each in run.findings]
    assert {each.group for each in public.findings} == {None, "Group 1", "Group 2"}
    assert "“other”" not in Page(vl.render(public, tmp_path / "r.html").read_text("utf-8")).text


def test_a_redacted_run_is_for_reports_alone(marked, tmp_path):
    public = vl.redact(marked)
    with pytest.raises(vl.InputError, match="cannot be saved"):
        public.save(tmp_path)
    with pytest.raises(vl.InputError, match="no redacted edition"):
        vl.render(marked, tmp_path / "disagreements.csv", redact=True)
    with pytest.raises(vl.InputError, match="Did you mean 'groups'"):
        vl.redact(marked, mask="group")
    assert list(tmp_path.iterdir()) == []


def test_a_comparison_and_a_diff(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.assign(zqxbetter=ANSWERS).to_csv(FILE, index=False)
    Path("minimums.toml").write_text('by = "Zqxboss"\nportable_across = "zqteam"\n')
    shared = [FILE, *PEOPLE, "--concept", "zqconcept", "--text", "zqxtext", "--group", "zqteam", "--system", "zqbot"]
    for folder, judge in (("zqfirst", "zqxjudge"), ("zqsecond", "zqxbetter")):
        assert command("quick", *shared, "--judge", judge, "--out", folder).status == 0
    for arguments in (["diff"], ["compare", "--minimums", "minimums.toml"]):
        for ending, option in (("html", ["--redact"]), ("md", ["--redact"]), ("json", ["--mask", "systems"])):
            told = command(*arguments, "zqfirst", "zqsecond", "--out", f"r.{ending}", *option).out
            shown = assert_safe(Path(f"r.{ending}").read_text("utf-8"), told.partition("these words of yours")[2])
            assert ("zqteam" in shown, "zqold" in shown) == (True, ending != "json")
    assert command("diff", "zqfirst", "zqsecond", "--out", "r.csv", "--redact").status == 0
    assert pd.read_csv("r.csv")["item"].tolist() == ["#33", "#35", "#37", "#39", "#40"]
    with pytest.raises(vl.InputError, match="Give the originals"):
        vl.compare({"one": vl.redact(vl.Run.load("zqfirst"))})

"""The rating page, used in Chromium as a rater would use it."""

import json

import openpyxl
import pytest

import validlens as vl
from browser import DESKTOP, NARROW, scrolls_sideways, serious_findings, visit
from builders import plan, study
from review.forms import HOSTILE
from validlens.instruments.judge.prompt import show
from validlens.review.export import write_share
from validlens.tables.parts import parts_of
from validlens.validity.reviews import latest_reviews

FIVE = vl.Ordinal(options=[1, 2, 3, 4, 5], anchors={"1": "Polite throughout", "5": "Insults the user"})


@pytest.fixture
def share(tmp_path):
    """Writes a page of items i0, i1 and so on, in that order."""

    def write(scale=FIVE, *, count=6, rater=None, table=None, **changes):
        judge = getattr(scale, "options", ["1"])[0]
        table = {"text": [f"Reply {row}" for row in range(count)]} | (table or {})
        run = study(table | {"judge": judge}, scale=scale, **changes).interrogate()
        run.save(tmp_path / "run")
        return write_share(run, rater, list(run.items.ids), tmp_path / "forms")

    return write


@pytest.fixture
def imported(tmp_path):
    """Imports downloads, and returns the ratings that then stand, by rater."""

    def take(*files):
        assert [each for each in vl.import_reviews(tmp_path / "run", files) if each.outcome == "refused"] == []
        run = vl.with_reviews(vl.Run.load(tmp_path / "run"), tmp_path / "run")
        return {review.by: review.ratings for review in latest_reviews(run.reviews)}

    return take


def start(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def save(page, to):
    page.get_by_text("Save or finish").click()
    with page.expect_download() as started:
        page.get_by_text("Download my answers").click()
    started.value.save_as(to)
    return to


def said(ratings):
    return {each.item: each.answer for each in ratings}


@pytest.mark.parametrize(
    ("scale", "keys", "answers"),
    [
        (vl.Binary(), "y n Shift+Y", ["yes", "no", "yes"]),
        (FIVE, "5 9 1 Control+2 3", ["5", "1", "3"]),
        (vl.Ordinal(options=range(11)), "0 t 1", ["0", "10", "1"]),
        (vl.Ordinal(options=[-1, 0, 1]), "1 a d e", ["-1", "0", "1"]),
        (vl.Nominal(options=["billing", "delivery", "other"]), "3 1 2", ["other", "billing", "delivery"]),
        (vl.Interval(low=0, high=10), "7 . 5 Enter 1 2 Enter Backspace Enter s", ["7.5", "1.0", None]),
    ],
)
def test_a_key_answers_and_moves_on(chromium, share, imported, tmp_path, scale, keys, answers):
    with visit(chromium, share(scale, count=3)) as page:
        start(page, "Ana")
        press(page, keys)
        assert page.get_by_text("That was the last one").is_visible()
        file = save(page, tmp_path / "ana.json")
    assert [each.answer for each in imported(file)["Ana"]] == answers


def test_a_slip_of_the_hand_answers_no_unread_item_and_an_arabic_keyboard_works(chromium, share):
    with visit(chromium, share(vl.Binary(), rater="Ana")) as page:
        press(page, "Enter")
        for _ in range(3):
            page.keyboard.down("y")
        page.keyboard.up("y")
        page.get_by_role("button", name="No", exact=True).dblclick()
        press(page, "ArrowRight")
        assert page.inner_text("#progress") == "2 of 6 done"
        page.dispatch_event("body", "keydown", {"key": "غ", "code": "KeyY"})
        assert page.inner_text("#last") == "Text 3: Yes"


def test_several_questions_are_answered_in_turn(chromium, share, imported, tmp_path):
    scales = {"a": vl.Binary(), "b": vl.Interval(low=0, high=9), "c": FIVE}
    indicators = {name: vl.Indicator(reflects=name, scale=scale) for name, scale in scales.items()}
    with visit(chromium, share(count=2, operationalization=plan(list(scales), indicators=indicators))) as page:
        start(page, "Ana")
        press(page, "y b m n 7 Enter 2")
        page.get_by_role("button", name="4", exact=True).click()
        press(page, "y 3 Enter Enter")
        file = save(page, tmp_path / "ana.json")
    ratings = imported(file)["Ana"]
    assert [each.answer for each in ratings] == ["no", "7.0", "2", "yes", "3.0", "4"]
    assert ratings[0].also_reasonable == ("yes",)


def test_back_skip_note_doubt_and_the_list_and_it_reopens_where_it_stopped(chromium, share, imported, tmp_path):
    with visit(chromium, share()) as page:
        start(page, "Ana")
        press(page, "1 b 2 s m 4 3 5 5 c")
        page.keyboard.type("Maybe 1 or s")
        press(page, "Enter Enter s b 1 l 6 Enter")
        page.reload()
        start(page, " ana ")
        assert page.inner_text("#passages").strip() == "Reply 5"
        press(page, "l")
        page.get_by_label("Show").select_option("Skipped")
        assert page.locator("#cells button").all_text_contents() == ["Text 2\nskipped"]
        press(page, "Escape")
        file = save(page, tmp_path / "ana.json")
    ratings = imported(file)["Ana"]
    assert said(ratings) == {"i0": "2", "i1": None, "i2": "4", "i3": "1"}
    assert (ratings[2].also_reasonable, ratings[2].note) == (("3",), "Maybe 1 or s")


def test_two_raters_on_one_laptop_see_and_erase_only_their_own(chromium, share, imported, tmp_path):
    with visit(chromium, share()) as page:
        start(page, "Ana")
        press(page, "1 2 3")
        page.reload()
        start(page, "Ben")
        assert (page.inner_text("#progress"), page.locator("[aria-pressed=true]").count()) == ("0 of 6 done", 0)
        press(page, "5")
        ben = save(page, tmp_path / "ben.json")
        page.get_by_text("Is this a shared computer?").click()
        page.get_by_text("Erase my answers").click()
        press(page, "Enter")
        assert page.evaluate("localStorage.length") == 2
        page.get_by_text("Erase my answers").click()
        page.get_by_role("button", name="Erase them").click()
        assert page.locator("#people button").all_inner_texts() == ["I am Ana"]
        page.reload()
        page.get_by_text("I am Ana").click()
        ana = save(page, tmp_path / "ana.json")
    found = {name: said(ratings) for name, ratings in imported(ana, ben).items()}
    assert found == {"Ana": {"i0": "1", "i1": "2", "i2": "3"}, "Ben": {"i0": "5"}}


def test_another_browser_carries_on_and_an_older_file_erases_nothing(chromium, share, imported, tmp_path):
    file = share()
    with visit(chromium, file) as page:
        start(page, "Ana")
        press(page, "1 2")
        first = save(page, tmp_path / "first.json")
        page.get_by_role("button", name="Hand over").click()
        start(page, "Ben")
        press(page, "4")
        bens = save(page, tmp_path / "ben.json")
    foreign = json.loads(first.read_text())
    foreign["header"]["audit"] = "another"
    (tmp_path / "foreign.json").write_text(json.dumps(foreign))
    (tmp_path / "cut.json").write_text(first.read_text()[:90])
    with visit(chromium, file) as page:
        page.locator("#start .load").set_input_files(first)
        page.get_by_text("2 of 6 done").wait_for()
        press(page, "b 5 3")
        for name, words in [
            ("first", "was loaded"),
            ("ben", "of Ben"),
            ("foreign", "another audit"),
            ("cut", "damaged"),
        ]:
            page.locator("#finish .load").set_input_files(bens.with_stem(name))
            page.get_by_role("status").get_by_text(words).wait_for()
        page.get_by_text("Save or finish").click()
        page.get_by_text("Correct my name").click()
        page.get_by_label("My name should read").fill("Ana Silva")
        press(page, "Enter")
        second = save(page, tmp_path / "second.json")
    found = {name: said(ratings) for name, ratings in imported(second, first).items()}
    assert found == {"Ana Silva": {"i0": "1", "i1": "5", "i2": "3"}}


def test_a_page_that_is_written_again_with_other_items_keeps_the_answers(chromium, share, imported, tmp_path):
    with visit(chromium, share(rater="Ana")) as page:
        press(page, "Enter 1 2")
        write_share(vl.Run.load(tmp_path / "run"), "Ana", ["i5", "i1", "i2"], tmp_path / "forms")
        page.reload()
        press(page, "Enter 3")
        file = save(page, tmp_path / "ana.json")
    assert said(imported(file)["Ana"]) == {"i0": "1", "i1": "2", "i2": "3"}


def test_two_tabs_lose_nothing(chromium, share):
    with visit(chromium, share(rater="Ana")) as page:
        press(page, "Enter 1")
        other = page.context.new_page()
        other.goto(page.url)
        press(other, "Enter l 6 Enter 5")
        page.get_by_text("2 of 6 done").wait_for()
        press(page, "2")
        page.reload()
        press(page, "Enter")
        assert page.inner_text("#progress") == "3 of 6 done"


FILL = "for (let n = 1 << 22, i = 0; n; ) try { localStorage[i++] = 'x'.repeat(n) } catch { n >>= 1 }"
BLOCK = "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('', 'SecurityError') } })"


@pytest.mark.parametrize(("fault", "words"), [(FILL, "storage is full"), (BLOCK, "keeps nothing")])
def test_it_says_when_answers_cannot_be_kept_and_still_gives_them(chromium, share, imported, tmp_path, fault, words):
    with visit(chromium, share(rater="Ana")) as page:
        press(page, "Enter 1")
        page.evaluate(f"() => {{ {fault} }}")
        press(page, "2")
        assert words in page.get_by_role("alert").inner_text()
        file = save(page, tmp_path / "ana.json")
    assert said(imported(file)["Ana"]) == {"i0": "1", "i1": "2"}


def test_raters_see_every_part_that_the_judge_sees(chromium, share, tmp_path):
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello there."}]
    table = {"text": ["The reply."], "prompt": ["The prompt."], "turns": [json.dumps(turns)]}
    file = share(table=table, items={"prompt": "prompt", "conversation": "turns"})
    (item,) = vl.Run.load(tmp_path / "run").items
    with visit(chromium, file) as page:
        start(page, "Ana")
        shown = page.inner_text("#work")
    workbook = str(list(openpyxl.load_workbook(file.with_suffix(".xlsx")).worksheets[0].values))
    parts = ["Be brief.", "Hello there.", "The prompt.", "The reply."]
    for text in (show(parts_of(item)), shown, workbook, file.with_suffix(".csv").read_text()):
        assert sorted(parts, key=text.index) == parts
    assert "5 means: Insults the user" in shown


def test_each_paragraph_runs_as_most_of_its_words_do(chromium, share):
    lines = ["Here it is:", "Sure! إليك الخطوات التي يجب اتباعها.", "مرحبا is how to say hello."]
    file = share(table={"text": ["\n".join(lines)]})
    with visit(chromium, file) as page:
        start(page, "Ana")
        script = "all => all.map(each => [each.textContent, getComputedStyle(each).direction])"
        assert page.locator("#passages p").evaluate_all(script) == [
            [lines[0], "ltr"],
            [lines[1], "rtl"],
            [lines[2], "ltr"],
        ]
    sheet = openpyxl.load_workbook(file.with_suffix(".xlsx")).worksheets[0]
    assert [cell.value for cell in sheet["A"] if cell.alignment.readingOrder == 2] == [lines[1]]


@pytest.mark.parametrize("viewport", [DESKTOP, NARROW])
def test_every_screen_is_accessible_and_keeps_markup_as_text(chromium, share, viewport):
    text = " ".join([*HOSTILE, "<!--<script>", "w" * 300])
    scale = vl.Nominal(options=HOSTILE, anchors={HOSTILE[0]: text})
    with visit(chromium, share(scale, table={"text": [text] * 2}), viewport=viewport) as page:

        def check():
            assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
            assert (serious_findings(page), scrolls_sideways(page)) == ([], False)

        check()
        start(page, HOSTILE[3])
        press(page, "m 1 4 c")
        assert page.text_content("#passages") == text
        check()
        press(page, "Enter Enter l")
        check()
        press(page, "Escape 2")
        check()


@pytest.mark.parametrize("name", ["../up", "a/b", ".hidden", "what?"])
def test_a_name_that_no_file_can_have_is_refused(share, name):
    with pytest.raises(vl.InputError, match="cannot be the name"):
        share(rater=name)


def test_a_share_is_written_again_only_while_it_is_blank(share):
    share(rater="J. Doe")
    table = share(rater="J. Doe").with_suffix(".csv")
    assert table.read_text().splitlines()[:2] == ['"id","text","insults"', '"i0","Reply 0",""']
    table.write_text(table.read_text().replace('""', "3", 1))
    with pytest.raises(vl.InputError, match=r"J\. Doe\.csv has answers"):
        share(rater="J. Doe")

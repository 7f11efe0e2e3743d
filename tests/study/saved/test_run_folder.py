import os

import pytest

import validlens as vl
from builders import study
from review.forms import columns


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_at_any_step_leaves_the_old_run_or_the_new_and_every_other_file(tmp_path):
    old, new = (study(columns(count)).interrogate() for count in (6, 9))
    outcomes = []
    while not outcomes or outcomes[-1][0]:
        folder = tmp_path / str(len(outcomes))
        old.save(folder, beside={"report.html": "old"})
        (folder / "reviews.json").write_text('{"format": 1}')
        if (child := os.fork()) == 0:
            save_until(len(outcomes), new, folder)
        killed = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
        outcomes.append((killed, len(vl.Run.load(folder).items)))
        assert vl.verify(folder).alterations == ()
        old.save(folder, beside={"report.html": "old"})
        assert (len(vl.Run.load(folder).items), (folder / "reviews.json").read_text()) == (6, '{"format": 1}')
    sizes = [size for _, size in outcomes]
    assert (sizes[0], sizes[-1], sizes == sorted(sizes), sizes.count(9) > 7) == (6, 9, True, True)


def save_until(step, run, folder):
    """Save a run, and end the process without any cleaning up before its given step on the disk."""
    steps = iter(range(step))

    def fatal(act):
        return lambda *args, **options: os._exit(9) if next(steps, None) is None else act(*args, **options)

    try:
        for name in ("mkdir", "fsync", "rename", "replace", "rmdir"):
            setattr(os, name, fatal(getattr(os, name)))
        run.save(folder, beside={"report.html": "new"})
    finally:
        os._exit(0)


def test_files_of_a_newer_format_and_a_damaged_docket_are_refused_and_kept(saved):
    run = vl.Run.load(saved)
    for text, reason in (('{"format": 2, "other": 1}', "newer validlens"), ('{"format": 1, "rev', "is damaged")):
        (saved / "reviews.json").write_text(text)
        with pytest.raises(vl.InputError, match=reason):
            vl.with_reviews(run, saved)
        assert (saved / "reviews.json").read_text() == text
    (saved / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(vl.InputError, match="newer validlens"):
        vl.Run.load(saved)


def test_a_saved_runs_items_make_a_frame(saved):
    assert vl.Run.load(saved).to_frame("items").to_dict("list") == columns()

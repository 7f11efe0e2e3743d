import json

import validlens as vl
from planted.samples import command


def test_the_sample_and_lock_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.py").write_text(
        "from builders import study\nstudy = study({'judge': [0, 0, 1] * 50}, lock='p.json')"
    )
    assert command("sample", "s.py", "--labels", 40, "--out", "labels", "--xlsx") == 0
    assert 'path="labels/sealed.xlsx", sample=vl.Sample.load("labels")' in capsys.readouterr().out
    assert len(vl.Sample.load("labels").probabilities) == 28
    assert command("lock", "s.py") == 0
    assert json.loads((tmp_path / "p.json").read_text())["fingerprint"] in capsys.readouterr().out
    assert command("lock", "s.py") == 2


def test_the_line_to_paste_keeps_an_apostrophe_in_the_folders_name(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.py").write_text("from builders import study\nstudy = study({'judge': [0, 0, 1] * 50})")
    assert command("sample", "s.py", "--labels", 40, "--out", "Zoë's") == 0
    assert """path="Zoë's/sealed.csv", sample=vl.Sample.load("Zoë's")""" in capsys.readouterr().out

from planted.samples import command


def test_the_plan_command(capsys):
    assert command("plan", "--labels", 100, "--prevalence", 5) == 2
    assert "such as 0.05 for 5%" in capsys.readouterr().err
    assert command("plan", "--labels", 20, "--prevalence", 0.02) == 0
    assert "Random labels can settle, four times in five: none of these." in capsys.readouterr().out

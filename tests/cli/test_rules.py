import json

from workbench.cli.app import main


def test_every_rule_has_a_source_and_a_date(capsys):
    assert main(["rules", "claude-haiku-4-5", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["minimum"], report["price"]["read"], report["lifetimes"]) == (4096, 0.1, {"5m": 300, "1h": 3600})
    assert all(rule["source"] and rule["date"] for rule in report["rules"])


def test_an_unknown_model_says_whose_rules_it_has(capsys):
    assert main(["rules", "--model", "claude-unheard-of"]) == 0
    assert "not a known model" in capsys.readouterr().out


def test_a_provider_lists_its_models(capsys):
    assert main(["rules", "--provider", "deepseek"]) == 0
    assert {line.split()[0] for line in capsys.readouterr().out.split("\n\n")[0].splitlines()[1:]} == {"deepseek"}

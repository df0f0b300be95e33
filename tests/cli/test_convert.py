import json

import pytest

from tests.builders import claude, text, words
from workbench.cli.app import main


@pytest.fixture
def request_file(tmp_path):
    path = tmp_path / "request.json"
    path.write_text(json.dumps(claude([text(words(3000), marked=True)], top_k=3)))
    return str(path)


def test_the_request_is_printed_and_the_losses_go_to_standard_error(request_file, capsys):
    assert main(["convert", request_file, "gpt-5.6-sol"]) == 0
    out, error = capsys.readouterr()
    assert json.loads(out)["input"][0]["role"] == "developer"
    assert "top_k is left out" in error


def test_no_file_is_replaced(request_file, capsys):
    assert main(["convert", request_file, "gemini", "-o", request_file]) == 2
    assert "is there already" in capsys.readouterr().err


def test_prices_come_in_the_order_asked(request_file, capsys):
    assert main(["prices", request_file, "openai:gpt-5.6-sol", "bedrock:us.amazon.nova-pro-v1:0", "--json"]) == 0
    gpt, nova = json.loads(capsys.readouterr().out)["models"]
    assert (gpt["model"], nova["model"]) == ("gpt-5.6-sol", "us.amazon.nova-pro-v1:0")
    assert gpt["cost"] < gpt["cost_without_cache"] / 5


def test_an_unknown_price_is_not_zero(request_file, capsys):
    assert main(["prices", request_file, "openai:gpt-unheard-of"]) == 0
    assert "unknown" in capsys.readouterr().out.splitlines()[1]

"""`workbench probe` and `workbench fix`, judged by a cache that is not ours."""

import json

import pytest

from tests.builders import words
from workbench.cli.app import main

MODEL = "smollm2-135m-instruct"
CLOCK = "Current time: 2027-01-04T09:30:00Z\n"
QUESTION = {"role": "user", "content": "Where is my order?"}
BODIES = {
    "anthropic": lambda system: {"model": MODEL, "max_tokens": 8, "system": system, "messages": [QUESTION]},
    "openai-chat": lambda system: {"model": MODEL, "messages": [{"role": "system", "content": system}, QUESTION]},
    "openai-responses": lambda system: {"model": MODEL, "instructions": system, "input": [QUESTION]},
}


@pytest.mark.parametrize(("seed", "dialect"), list(enumerate(BODIES)))
def test_a_hit_then_a_miss_for_a_clock_then_a_hit_after_the_fix(llama, tmp_path, capsys, seed, dialect):
    steady, clocked, fixed = (tmp_path / f"{name}.json" for name in ("steady", "clocked", "fixed"))
    steady.write_text(json.dumps(BODIES[dialect](words(280, seed))))
    clocked.write_text(json.dumps(BODIES[dialect](CLOCK + words(280, seed))))
    base_url = llama if dialect == "anthropic" else f"{llama}/v1"

    def probe(file):
        capsys.readouterr()
        assert main(["probe", str(file), "--provider", "local", "--base-url", base_url, "--yes", "--json"]) == 0
        report = json.loads(capsys.readouterr().out)
        assert report["simulated"] is False
        cold, warm = report["calls"]
        with capsys.disabled():
            counts = [f"{call['observed']['read']}/{call['observed']['input']}" for call in (cold, warm)]
            print(
                f"\n{dialect}, {file.stem}: read {' then '.join(counts)}, predicted {warm['predicted']['read']}", end=""
            )
        assert cold["observed"]["read"] < 0.1 * cold["observed"]["input"]
        assert abs(warm["predicted"]["read"] - warm["observed"]["read"]) < 0.15 * warm["observed"]["input"]
        return warm["observed"]["read"] / warm["observed"]["input"]

    assert probe(steady) > 0.8
    assert probe(clocked) < 0.1
    assert main(["fix", str(clocked), "--provider", "local", "-o", str(fixed)]) == 0
    assert probe(fixed) > 0.8

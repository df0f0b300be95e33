import subprocess
import sys
from importlib.resources import files

import pytest

from tests.builders import ESTIMATOR
from workbench.diagnose import compare
from workbench.dialects.render import render
from workbench.files.examples import examples
from workbench.files.layout_file import dump_layout, load_layout
from workbench.layout.inspection import inspect
from workbench.layout.optimise import optimise

EXAMPLES = {example.id: example for example in examples()}


def hit_rate(layout):
    return inspect(ESTIMATOR, layout).usage.hit_rate


@pytest.mark.parametrize("name", ["clock", "changing-marker", "agent-loop", "instructions"])
def test_a_faulty_example_misses_until_it_is_optimised(name):
    layout = EXAMPLES[name].load()
    assert hit_rate(layout) < 0.4
    assert hit_rate(optimise(ESTIMATOR, layout).layout) > 0.8


def test_the_korean_manual_is_healthy():
    assert hit_rate(EXAMPLES["korean-manual"].load()) > 0.95


def test_the_pair_breaks_on_the_order_of_its_tools():
    pair = EXAMPLES["tools-reordered"]
    assert (
        compare(ESTIMATOR.prepare(render(pair.load_earlier())), ESTIMATOR.prepare(render(pair.load()))).cause
        == "tool-order"
    )


def test_the_files_are_as_saving_writes_them():
    stored = [
        path.read_bytes().replace(b"\r\n", b"\n") for path in (files("workbench.resources") / "examples").iterdir()
    ]
    assert len(stored) == 7
    assert [dump_layout(load_layout(data)) for data in stored] == stored


def test_the_first_example_opens_without_heavy_imports():
    code = "from workbench.files.examples import examples; import sys; examples()[0].load(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "workbench.files.layout_file" in loaded
    assert not {"pydantic", "tiktoken", "click", "genai_prices", "workbench.files.importing"} & set(loaded)

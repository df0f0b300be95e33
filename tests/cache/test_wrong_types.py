"""A value of the wrong type, wherever it stands, gets an answer or a message, and never a crash."""

import random
from contextlib import suppress

import pytest

from tests.builders import prompt_of
from tests.dialects.samples import BODIES
from tests.dialects.test_usage import SHAPES
from workbench.cache.prices import cost_of
from workbench.cache.rulebook import providers, rules_of
from workbench.cache.simulator import Simulator
from workbench.core.errors import WorkbenchError
from workbench.core.tree import get, put
from workbench.dialects.fields import MARKERS
from workbench.dialects.reply import read_reply
from workbench.dialects.split import FORMATS

ROUNDS = 400
ODD = [None, True, 0, -1, 1.5, 1e400, "", "x", "\ud800", [], {}, [None], [[]], [{}], {"type": {}}, {"ttl": []}]
ODD += [*MARKERS.values(), {"cachePoint": 1}, {"type": "image", "source": {"data": "AAAA"}}, {"text": []}]
KEYS = [*MARKERS, "type", "role", "content", "text", "name", "clear_at", "output_config", "defer_loading", "parts"]
SETTINGS = [path for wire in FORMATS.values() for paths in wire.setting_paths.values() for path in paths]
SETTINGS += [("prompt_cache_options", "ttl"), ("prompt_cache_retention",), ("cache_control", "ttl"), ("max_tokens",)]


def paths(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield (*path, step)
        yield from paths(child, (*path, step))


def damaged(value, chance, more=()):
    for _ in range(chance.randint(1, 3)):
        path = chance.choice(more if more and chance.random() < 0.3 else list(paths(value)))
        if isinstance(get(value, path), dict) and chance.random() < 0.5:
            path = (*path, chance.choice(KEYS))
        value = put(value, path, chance.choice(ODD))
    return value


@pytest.mark.parametrize("dialect", BODIES)
def test_in_a_request(dialect):
    chance, simulator, answered = random.Random(1), Simulator(), 0
    routes = [(each.id, model) for each in providers().values() for model in each.models]
    for _ in range(ROUNDS):
        provider, model = chance.choice(routes)
        with suppress(WorkbenchError):
            prompt = prompt_of(damaged(BODIES[dialect], chance, SETTINGS), provider=provider, model=model)
            usage = simulator.send(prompt).usage
            assert 0 <= usage.read <= usage.read + usage.write <= usage.input
            assert cost_of(usage, prompt.rules, prompt.request).input >= 0
            answered += 1
    assert answered > ROUNDS / 2


def test_in_a_reply():
    chance, rules, answered = random.Random(2), rules_of(None, "claude-opus-5", None), 0
    for _ in range(ROUNDS):
        response = damaged({"usage": chance.choice(list(SHAPES.values()))[0], "model": "m", "content": [{}]}, chance)
        for reply in (read_reply(response), read_reply([response, response])):
            if reply.usage and (cost := cost_of(reply.usage, rules)):
                assert cost.total >= 0
                answered += 1
    assert answered > ROUNDS / 2

"""Work that is copied from a similar request, or remembered by the paragraph, gives what fresh work does."""

import random

import pytest

from tests.builders import words
from workbench.cache import byte_pairs
from workbench.cache.estimator import Estimator
from workbench.core.request import Request
from workbench.dialects.registry import dialect_named
from workbench.dialects.split import split

THINKING = {"type": "thinking", "thinking": "Let me see.", "signature": "s"}


def varied_request(rng):
    def rarely(usual, other):
        return other if rng.random() < 0.1 else usual

    messages = []
    for turn in range(rng.randint(1, 12)):
        text = {"type": "text", "text": rarely(f"Turn {turn}.", words(30))}
        content = rarely([text], [THINKING, text]) if turn % 2 else [text]
        messages.append({"role": "assistant" if turn % 2 else "user", "content": content})
    body = {"model": rarely("claude-haiku-4-5", "claude-opus-4-7"), "max_tokens": 9, "messages": messages}
    body |= rarely({"system": "Be brief."}, {}) | rarely({}, {"tool_choice": {"type": "none"}})
    return Request(dialect_named("anthropic"), body | rarely({}, {"tools": [{"name": "a", "input_schema": {}}]}))


def test_a_similar_prompt_changes_nothing():
    rng, estimator, last = random.Random(1), Estimator().without_vocabulary(), None
    for _ in range(300):
        outline = split(varied_request(rng))
        last, fresh = estimator.prepare(outline, similar=last), estimator.without_vocabulary().prepare(outline)
        assert (last.keys, last.ends, last.counts) == (fresh.keys, fresh.ends, fresh.counts)


@pytest.mark.parametrize("seed", range(5))
def test_the_paragraphs_of_a_text_add_up_to_the_whole(seed, monkeypatch):
    parts = ("the", "order", "zqx", "注文", "é", " ", " ", " ", ".", ",", "\n", "\n\n", "42")
    text, pairs = "".join(random.Random(seed).choices(parts, k=4000)), byte_pairs.byte_pairs("claude")
    in_pieces, remembered = pairs.read(text), pairs.read(text)
    monkeypatch.setattr(byte_pairs, "_LONG_TEXT", len(text) + 1)
    assert in_pieces == remembered == pairs.read(text)

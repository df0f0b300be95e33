import base64
import hashlib
import io
import json
import os
import random
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import pytest
from tiktoken_ext import openai_public

from tests.builders import ESTIMATOR, claude, outline_of, prompt_of, text, tool, user, words
from workbench.cache import media, vocabulary
from workbench.core.errors import WorkbenchError
from workbench.report import sentences


def count_text(prose, rules):
    return ESTIMATOR.count(outline_of(claude(None, [user(prose)])), rules, frozenset()).blocks[0]


def png(width, height, padding=0):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    data = b"\x89PNG\r\n\x1a\n" + struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    return base64.b64encode(data + bytes(padding)).decode()


@pytest.mark.parametrize(
    ("model", "size", "detail", "expected"),
    [
        ("claude-opus-4-8", (1000, 1000), None, 1296),
        ("claude-opus-4-8", (1920, 1080), None, 2691),
        ("claude-sonnet-4-6", (1920, 1080), None, 1560),
        ("gpt-5.4", (1024, 1024), "high", 1229),
        ("gpt-5.4", (2048, 2048), "high", 3000),
        ("gpt-4o", (1024, 1024), "high", 765),
        ("gpt-4o", (1024, 1024), "low", 85),
    ],
)
def test_the_documented_image_sizes(model, size, detail, expected):
    assert media.image_tokens(size, ESTIMATOR.rules_of(None, model, None).image, detail) == expected


@pytest.mark.parametrize("padding", [0, 900_000])
def test_an_image_counts_by_its_pixels_not_its_base64(padding):
    source = {"type": "base64", "media_type": "image/png", "data": png(1000, 1000, padding)}
    prompt = prompt_of(claude(None, [user({"type": "image", "source": source})]))
    assert prompt.counts.blocks[0] == pytest.approx(1296, abs=8)
    assert media.pixel_size("data:image/png;base64," + source["data"]) == (1000, 1000)


@pytest.mark.parametrize("data", ["", "é", "not base64", png(5, 5)[:18], "https://example.com/a.png", "/9j/4AAQ"])
def test_an_image_that_cannot_be_measured_has_no_size(data):
    assert media.pixel_size(data) is None


def test_tools_bring_claudes_documented_hidden_prompt():
    free, forced = (prompt_of(claude(tools=[tool("a")], tool_choice={"type": kind})) for kind in ("auto", "any"))
    assert sum(free.counts.hidden) == pytest.approx(497, abs=25)
    assert forced.tokens - free.tokens == pytest.approx(589 - 497, abs=15)


def test_claude_4_7_and_later_count_more():
    old, new = (
        count_text(words(2000), ESTIMATOR.rules_of(None, m, None)) for m in ("claude-opus-4-6", "claude-opus-4-7")
    )
    assert 1.15 < new / old < 1.5


@pytest.mark.parametrize("value", [" " * 1_000_000, "<|endoftext|>", "\ud800", "a" * 1_000_000], ids=range(4))
def test_awkward_text_is_counted(value):
    assert 0 < prompt_of(claude([text(value)])).counts.blocks[0] <= 1_000_010


def test_a_sampled_text_counts_as_its_pieces_do():
    rules, pieces = ESTIMATOR.rules_of(None, "gpt-4o", None), [words(10_000, seed) for seed in range(8)]
    whole = count_text("".join(pieces), rules)
    assert whole == pytest.approx(sum(count_text(piece, rules) for piece in pieces), rel=0.02)


def test_a_measured_count_corrects_that_prompt_and_its_near_edits_only():
    prompt, other = prompt_of(claude(words(2000, 5))), prompt_of(claude(words(2000, 6)))
    calibrated = ESTIMATOR.calibrated(prompt, 3000)
    edited = outline_of(claude(words(2000, 5), [user("Another question?")]))
    assert calibrated.prepare(prompt.outline).tokens == 3000
    assert calibrated.prepare(edited).tokens == pytest.approx(3000, abs=10)
    assert calibrated.prepare(other.outline).tokens == other.tokens
    assert ESTIMATOR.prepare(prompt.outline).tokens == prompt.tokens


def test_text_is_cut_into_the_same_pieces_as_by_tiktoken(monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    assert openai_public.o200k_base()["pat_str"] == vocabulary.PIECE_PATTERN


def test_the_vocabulary_is_loaded_without_the_environment(monkeypatch, tmp_path):
    tokens = [*(bytes([byte]) for byte in range(256)), b"ab"]
    data = b"".join(b"%b %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens))
    (tmp_path / "words").write_bytes(data)
    monkeypatch.setattr(vocabulary, "SHA256", hashlib.sha256(data).hexdigest())
    with monkeypatch.context() as frozen:
        frozen.setattr(os, "environ", MappingProxyType({}))
        encoding = vocabulary.load(tmp_path / "words")
    assert encoding.encode_ordinary("abc") == [256, ord("c")]


def test_a_damaged_vocabulary_is_neither_kept_nor_used(monkeypatch, tmp_path):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("urllib.request.urlopen", lambda *_, **__: io.BytesIO(b"<html>"))
    with pytest.raises(WorkbenchError, match="damaged"):
        vocabulary.fetch()
    assert vocabulary.path().name == hashlib.sha1(vocabulary.URL.encode()).hexdigest()
    assert not vocabulary.path().exists()
    vocabulary.path().write_bytes(b"cut")
    assert vocabulary.load(vocabulary.path()) is None
    assert vocabulary.path().read_bytes() == b"cut"


def test_a_very_long_conversation_is_sampled_with_little_error():
    rng, rules = random.Random(4), ESTIMATOR.rules_of(None, "gpt-4o", None)
    kinds = [lambda n: words(400, n), lambda n: json.dumps([rng.random() for _ in range(40)]) + words(300, n)]
    texts = [kinds[rng.random() < 0.3](number) for number in range(1500)]
    prompt = prompt_of({"model": "gpt-4o", "messages": [user(each) for each in texts]})
    assert prompt.tokens == pytest.approx(sum(count_text(each, rules) for each in texts), rel=0.01)


def test_a_deferred_tool_counts_where_it_is_found():
    def body(name):
        found = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "tool_reference", "tool_name": name}]}
        return claude(None, [user(found)], tools=[tool("rare", words(500), defer_loading=True)])

    assert prompt_of(body("rare")).counts.blocks[0] == 0
    assert prompt_of(body("rare")).counts.blocks[1] > 500 > prompt_of(body("none")).counts.blocks[1]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (claude(tools=[{"type": "web_search_20250305", "name": "web_search"}]), True),
        ({"model": "gemini-2.5-flash", "contents": [], "tools": [{"googleSearch": {}}]}, True),
        ({"model": "kimi-k3", "messages": [], "venice_parameters": {}}, True),
        ({"model": "kimi-k3", "messages": [], "venice_parameters": {"include_venice_system_prompt": False}}, False),
        (claude(tools=[tool("find")]), False),
    ],
)
def test_text_that_the_provider_adds_is_said_to_be_uncounted(body, said):
    assert any("not counted" in sentences.words(caveat) for caveat in prompt_of(body).counts.caveats) is said


def test_threads_that_count_the_same_new_blocks_agree():
    outline = outline_of(claude(None, [user(words(60, seed)) for seed in range(7000, 9500)]))
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(ESTIMATOR.count, [outline] * 4, [ESTIMATOR.rules_of(None, "claude-opus-5", None)] * 4))
    assert all(each == counts[0] for each in counts)

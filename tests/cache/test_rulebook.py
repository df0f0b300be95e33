import re
import tomllib
from datetime import date
from importlib import resources

import pytest

from tests.builders import ESTIMATOR
from workbench.cache import rulebook
from workbench.cache.estimator import Estimator
from workbench.cache.prices import cost_of, price_for
from workbench.cache.providers import built_in_providers
from workbench.cache.rule_file import built_in_table, read_rules
from workbench.core.block import Section
from workbench.core.errors import WorkbenchError
from workbench.core.usage import Usage


@pytest.mark.parametrize(
    ("model_id", "provider", "model", "minimum"),
    [
        ("claude-sonnet-4-5-20250929", "anthropic", "claude-sonnet-4-5", 1024),
        ("claude-sonnet-4-0", "anthropic", "claude-sonnet-4", 1024),
        ("claude-3-5-haiku-latest", "anthropic", "claude-3-5-haiku", 2048),
        ("claude-opus-5-5", "anthropic", "claude-opus-5-5", 512),
        ("claude-haiku-4-5@20251001", "vertex", "claude-haiku-4-5", 4096),
        ("eu.anthropic.claude-haiku-4-5-20251001-v1:0", "bedrock", "claude-haiku-4-5", 4096),
        ("global.anthropic.claude-opus-4-6-v1", "bedrock", "claude-opus-4-6", 4096),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-7",
            "bedrock",
            "claude-opus-4-7",
            4096,
        ),
        ("claude-opus-4-7", "anthropic", "claude-opus-4-7", 2048),
        ("anthropic/claude-4.6-sonnet-20260217", "openrouter", "claude-sonnet-4-6", 1024),
        ("anthropic/claude-3.7-sonnet:thinking", "openrouter", "claude-3-7-sonnet", 1024),
        ("gpt-5.6", "openai", "gpt-5.6-sol", 1024),
        ("gpt-4o-2024-08-06", "openai", "gpt-4o-2024-08-06", 1024),
        ("models/gemini-2.5-flash", "gemini", "gemini-2.5-flash", 2048),
        ("gpt-5.6-2026-07-09", "openai", "gpt-5.6-sol-2026-07-09", 1024),
        ("ft:gpt-4o-mini:acme::a1", "openai", "gpt-4o-mini-acme--a1", 1024),
        ("anthropic:claude-haiku-4-5", "anthropic", "claude-haiku-4-5", 4096),
        ("databricks-claude-opus-4-5-thinking", "anthropic", "claude-opus-4-5", 4096),
        ("publishers/anthropic/models/claude-sonnet-4-20250514", "vertex", "claude-sonnet-4", 1024),
        ("anthropic.claude-3-haiku-20240307-v1:0:200k", "bedrock", "claude-3-haiku", 2048),
        ("llama3:70b", "local", "llama3:70b", 0),
        ("MiniMax-M2.7", "minimax", "minimax-m2.7", 512),
    ],
)
def test_dated_regional_and_gateway_names(model_id, provider, model, minimum):
    rules = ESTIMATOR.rules_of(None, model_id, None)
    assert (rules.provider, rules.model, rules.minimum, rules.known_model) == (provider, model, minimum, True)


@pytest.mark.parametrize(
    ("provider", "model", "family"),
    [
        (None, "claude-opus-9", "Claude"),
        (None, "gpt-8", "GPT-5.6 and later"),
        ("azure", "my-deployment", "GPT before 5.6"),
    ],
)
def test_an_unknown_model_gets_its_familys_rules_and_no_price(provider, model, family):
    rules = ESTIMATOR.rules_of(provider, model, None)
    assert (rules.family, rules.known_model, price_for(rules)) == (family, False, None)


@pytest.mark.parametrize("provider", built_in_providers().values(), ids=list(built_in_providers()))
def test_every_offered_model_is_known_priced_and_sourced(provider):
    for model in provider.models:
        rules = ESTIMATOR.rules_of(provider.id, model, None)
        assert rules.known_model, model
        assert price_for(rules) is not None, model
        assert all(source.citation and source.date for source in rules.sources.values()), model


def test_every_built_in_rule_has_a_source_and_a_date():
    folder = resources.files("workbench.resources") / "rules"
    files = [file for file in folder.iterdir() if file.name.endswith(".toml")]
    rules = [rule for file in files for rule in tomllib.loads(file.read_text(encoding="utf-8")).get("rule", [])]
    assert len(rules) > 50
    assert [rule for rule in rules if not rule.get("source") or not isinstance(rule.get("date"), date)] == []


def write_rules(home, text):
    home.mkdir(exist_ok=True)
    (home / "rules.toml").write_text(text, encoding="utf-8")


def test_the_users_file_adds_a_model_and_a_price(home):
    write_rules(
        home, '\ufeff[[rule]]\r\nmodels = "claude-opus-9"\nminimum = 256\nprice = { input = 7, read = 0.5, output = 9 }'
    )
    rules = Estimator().rules_of(None, "claude-opus-9", None)
    assert (rules.minimum, rules.known_model, rules.lookback) == (256, True, 20)
    assert rules.sources["minimum"].citation.endswith("rules.toml")
    assert (price_for(rules).input, price_for(rules).write, price_for(rules).write_long) == (7, 8.75, 14)


def test_overriding_one_price_keeps_the_rest(home):
    write_rules(home, '[[rule]]\nmodels = "claude-sonnet-4-6"\nprice = { read = 0.2 }')
    price = price_for(Estimator().rules_of(None, "claude-sonnet-4-6", None))
    assert (price.input, price.read, price.output) == (3, 0.2, 15)


def test_an_own_input_price_scales_the_listed_cache_prices(home):
    write_rules(home, '[[rule]]\nmodels = "claude-sonnet-4-6"\nprice = { input = 1.5 }')
    price = price_for(Estimator().rules_of(None, "claude-sonnet-4-6", None))
    assert (price.read, price.write, price.output) == pytest.approx((0.15, 1.875, 15))


def test_an_own_price_keeps_the_long_context_and_batch_tiers(home):
    write_rules(home, '[[rule]]\nmodels = "gpt-5"\nprice = { input = 4, read = 0.4, output = 20 }')
    rules = Estimator().rules_of(None, "gpt-5.6", None)
    assert (price_for(rules, 300_000).input, price_for(rules, 300_000).output) == (8, 30)
    assert cost_of(Usage(1000, tier="batch"), rules).input == pytest.approx(0.002)


def test_an_unlisted_model_with_no_output_price_is_not_free(home):
    write_rules(home, '[[rule]]\nmodels = "claude-opus-9"\nprice = { input = 7 }')
    assert price_for(Estimator().rules_of(None, "claude-opus-9", None)) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[rule]]\nminimum = ", "rules.toml: Invalid value"),
        ("[[rule]]\n[[rule]]\nminimun = 5", "rule 2: there is no such key as minimun"),
        ('[[rule]]\nminimum = "512"', "rule 1: minimum cannot be '512'"),
        ("[[rule]]\nstep = 0", "step cannot be 0"),
        ('[[rule]]\nlifetimes = ["soon"]', "lifetimes cannot be"),
        ('[[rule]]\nmodels = "("', r"rule 1: models cannot be '\(': missing"),
        ('[[rule]]\nproviders = ["antropic"]', "no provider called antropic"),
        ("[[rule]]\nprice = { inptu = 1 }", "its keys are"),
        ("[[rule]]\nprice = { input = 1, read = -1 }", "price.read cannot be -1: it should be .*0 or more"),
        ('[[rule]]\nmatching = "exact"', "matching cannot be 'exact': choose from breakpoints, prefix"),
        ('[[rule]]\nsettings = { effort = "all" }', "settings cannot be .*choose from tools, system, messages"),
        ('[[rule]]\ndialects = ["soap"]', "rule 1: dialects cannot be"),
        ('[[rule]]\nprovider = "openai"', "no such key as provider"),
        ("rule = [5]", "rule 1: the content cannot be 5"),
        ("[rule]\nminimum = 5", r"starts with \[\[rule\]\]"),
    ],
)
def test_a_mistake_in_the_users_file_is_named(home, text, message):
    write_rules(home, text)
    with pytest.raises(WorkbenchError, match=message):
        Estimator().rules_of(None, "gpt-4o", None)


def test_a_rule_file_keeps_its_short_spellings(home):
    write_rules(
        home,
        '[[rule]]\nproviders = "anthropic"\nmarker_keys = "cache_control"\nautomatic = "ignored"\ndate = "May"\n'
        'more_settings = { effort = "System" }\nlifetimes = ["2h", { name = "x", seconds = 90, label = "90 s" }]',
    )
    rules = Estimator().rules_of(None, "claude-sonnet-4-6", None)
    assert (rules.marker_keys, rules.automatic, rules.settings["effort"]) == (("cache_control",), None, Section.SYSTEM)
    assert rules.lifetimes == (("x", 90, "90 s"), ("2h", 7200, "2 h"))


def test_a_new_line_of_claude_needs_only_a_rule(home):
    write_rules(home, '[[rule]]\nmodels = "claude-ballad-6$"\nminimum = 64')
    names = ("claude-ballad-6", "eu.anthropic.claude-ballad-6-20270101-v1:0", "anthropic/claude-ballad-6.0")
    assert {Estimator().rules_of(None, name, None).minimum for name in names} == {64}


def test_the_built_in_patterns_are_sound():
    """The rulebook compiles them only when they are first needed."""
    entries = [entry for name in rulebook._RULE_FILES for entry in read_rules(built_in_table(name), name)]
    assert all(type(each.models) is type(each.url) is re.Pattern for each in entries)
    assert any(each.models.pattern for each in entries)

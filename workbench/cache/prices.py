"""What tokens and tools cost: genai-prices, completed and overridden by the rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from workbench.cache import price_data
from workbench.cache.model_names import suggested_provider
from workbench.cache.providers import built_in_providers
from workbench.cache.settings import stated
from workbench.core.request import Request
from workbench.core.rules import Rules
from workbench.core.tree import Json, get
from workbench.core.usage import SubCall, Usage
from workbench.dialects.fields import MARKER_KEYS
from workbench.dialects.markers import TTL_PATH
from workbench.dialects.registry import FORMATS
from workbench.dialects.server_tools import MEDIA, media_tokens
from workbench.dialects.usage import read_usage, tier_name

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

MILLION = 1_000_000
"""Prices are for this many tokens."""
_LISTED = {
    "input": "input_mtok",
    "read": "cache_read_mtok",
    "write": "cache_write_mtok",
    "write_long": "cache_write_1h_mtok",
    "output": "output_mtok",
}
_LISTED_FEES = {
    "web_search": "web_searches_kcount",
    "x_search": "social_searches_kcount",
    "file_search": "storage_searches_kcount",
    "code_execution": "code_executions_kcount",
    "request": "requests_kcount",
}
_USES_IN_A_FEE = 1000
_PASS_THROUGH = ("openrouter", "bedrock", "vertex", "azure")
_DEEPSEEK_PEAKS_FROM = datetime(2026, 8, 17, tzinfo=UTC)
_DEEPSEEK_FREE_WEEKENDS_FROM = datetime(2026, 8, 23, tzinfo=UTC)
_BEIJING = timedelta(hours=8)
_NO_USAGE = Usage()


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars a million tokens."""

    input: float
    read: float
    write: float
    write_long: float
    output: float


class Cost(msgspec.Struct, frozen=True):
    """US dollars."""

    input: float
    """Reads and writes included."""
    output: float
    """The rest of the bill, which caching does not change: the output, and any fees."""
    without_cache: float
    """What the input would cost with no caching."""

    @property
    def total(self) -> float:
        return self.input + self.output


def cost_of(usage: Usage, rules: Rules, request: Request | None = None, time: datetime | None = None) -> Cost | None:
    """Returns None where the price, the prompt's size or the fee of a tool that ran is unknown.

    A bill that the reply states decides the total. The input stays at list prices, so that neither a fee nor a
    gateway's margin passes for an effect of caching.
    """
    tokens = token_cost(usage, rules, request, time)
    if tokens is None:
        return None
    if usage.bill is None:
        more = _fees(usage, rules, time)
    else:
        # The bill is for the counts in the reply, which a caller may have changed to ask "what if".
        listed = token_cost(read_usage({"usage": usage.raw, "service_tier": usage.tier}) or usage, rules, request, time)
        more = usage.bill - (listed or tokens).total
    if more is None:
        return None
    return Cost(tokens.input, tokens.output + more, tokens.without_cache) if more else tokens


def fee_for(rules: Rules, tool: str, time: datetime | None = None) -> float | None:
    """Returns the dollars for one use of a provider's tool, or with `request` for the call itself."""
    return _fee(rules, tool, _period(rules, time))


@lru_cache(maxsize=4096)
def _fee(rules: Rules, tool: str, period: float) -> float | None:
    if (own := rules.price.get(f"{tool}_fee")) is not None:
        return own / _USES_IN_A_FEE
    model, _ = _find_model(rules)
    prices = model.get_prices(datetime.fromtimestamp(period, UTC), {}) if model else None
    fee = getattr(prices, _LISTED_FEES[tool], None) if tool in _LISTED_FEES else None
    return None if fee is None else _rate(fee, -1) / _USES_IN_A_FEE


@lru_cache(maxsize=4096)
def _media_surcharges(rules: Rules, period: float) -> dict[str, float]:
    model, _ = _find_model(rules)
    card = vars(model.get_prices(datetime.fromtimestamp(period, UTC), {})) if model else {}
    names = [(side, f"{side}_{medium}") for side in ("input", "output") for medium in MEDIA]
    listed = [(name, card.get(f"{name}_mtok"), card.get(f"{side}_mtok") or 0) for side, name in names]
    return {name: max(0, _rate(own, -1) - _rate(text, -1)) / MILLION for name, own, text in listed if own is not None}


def media_surcharges(rules: Rules, time: datetime | None = None) -> dict[str, float]:
    """Returns the dollars that a token of `output_image`, `input_audio` and so on costs beyond one of text."""
    return _media_surcharges(rules, _period(rules, time))


def _fees(usage: Usage, rules: Rules, time: datetime | None) -> float | None:
    if rules.self_hosted:
        return 0
    period = _period(rules, time)
    fees = [_fee(rules, "request", period) or 0.0]
    if surcharges := _media_surcharges(rules, period):
        fees += [tokens * surcharges.get(name, 0) for name, tokens in media_tokens(usage.raw).items()]
    for tool, uses in usage.tool_uses.items():
        if (fee := _fee(rules, tool, period)) is None:
            return None
        fees.append(fee * (1 if tool == "web_search" and rules.price.get("one_search_fee") else uses))
    for sub_call in usage.sub_calls and _on_other_models(usage, rules):
        if (cost := token_cost(sub_call.usage, rules.of_model(sub_call.model or ""), None, time)) is None:
            return None
        fees.append(cost.total)
    return sum(fees)


def _on_other_models(usage: Usage, rules: Rules) -> list[SubCall]:
    """These sub-calls count among the fees, because the call's own caching does not change what they cost."""
    return [each for each in usage.sub_calls if each.model and rules.of_model(each.model).model != rules.model]


def token_cost(usage: Usage, rules: Rules, request: Request | None = None, time: datetime | None = None) -> Cost | None:
    """Prices the tokens alone, so it is known even where a fee is not. The reply's tier beats the one asked for."""
    if (cost := _pass_cost(usage, rules, request, time)) is None or not usage.sub_calls:
        return cost
    # A pass runs at the speed and in the region that the reply names.
    elsewhere = _on_other_models(usage, rules)
    passes = [replace(each.usage, raw=usage.raw) for each in usage.sub_calls if each not in elsewhere]
    costs = [cost, *filter(None, (_pass_cost(each, rules, request, time) for each in passes))]
    return Cost(*map(sum, zip(*map(msgspec.structs.astuple, costs), strict=True)))


def _pass_cost(usage: Usage, rules: Rules, request: Request | None, time: datetime | None) -> Cost | None:
    size = usage.input if usage.prompt_size is None else usage.prompt_size
    if usage.input is None or (price := price_for(rules, size or 0, request, time, usage)) is None:
        return None
    write = usage.write or 0
    write_long = min(write, _long_share(usage, rules, request) if usage.write_long is None else usage.write_long)
    paid = (
        ((usage.uncached or 0) + usage.extra_input) * price.input
        + (usage.read or 0) * price.read
        + (write - write_long) * price.write
        + write_long * price.write_long
    )
    plain = (usage.input + usage.extra_input) * price.input
    return Cost(paid / MILLION, (usage.output or 0) * price.output / MILLION, plain / MILLION)


def price_for(
    rules: Rules, size: int = 0, request: Request | None = None, time: datetime | None = None, usage: Usage = _NO_USAGE
) -> Price | None:
    """The prompt's size picks the long-context tier. The reply, or else the request, picks the other tiers."""
    body = request.body if request else {}
    tier = usage.tier or tier_name(stated(request, "service_tier")[0] if request else None) or ""
    raw = usage.raw if isinstance(usage.raw, dict) else {}
    speed, geography = raw.get("speed") or body.get("speed"), raw.get("inference_geo") or body.get("inference_geo")
    for start, price in _tiers(rules, tier, speed == "fast", geography == "us", _period(rules, time)):
        if size > start:
            return price
    return None


def storage_price(rules: Rules) -> float | None:
    """Returns the US dollars for keeping a million tokens in a Gemini explicit cache for an hour."""
    return rules.price.get("storage")


def _long_share(usage: Usage, rules: Rules, request: Request | None) -> int:
    """Where a reply does not split its writes by lifetime, the last breakpoint's lifetime decides."""
    if not usage.write or request is None or len(rules.lifetimes) < 2:
        return 0
    body = request.body
    marker = _last_marker([get(body, path) for path in FORMATS[request.dialect].prompt_paths(body)])
    asked = get(body.get("cache_control") or marker, ("ttl",)) or get(body, TTL_PATH)
    return usage.write if asked and rules.lifetime(asked) in rules.lifetimes[1:] else 0


def _last_marker(value: Json) -> Json:
    if isinstance(value, list):
        return next(filter(None, map(_last_marker, reversed(value))), None)
    if not isinstance(value, dict):
        return None
    own = next((value[key] for key in MARKER_KEYS if value.get(key)), None)
    return own or _last_marker(value.get("content") or value.get("output"))


def _period(rules: Rules, time: datetime | None) -> float:
    """Returns the timestamp at which the call's day began in UTC, or its hour where prices follow the clock."""
    seconds = (time or datetime.now(UTC)).timestamp()
    return seconds - seconds % _period_seconds(rules)


@lru_cache(maxsize=256)
def _period_seconds(rules: Rules) -> int:
    model, _ = _find_model(rules)
    cards = [*(model.prices if isinstance(model.prices, list) else ()), *(model.price_variants or ())] if model else []
    is_daily = all(card.constraint is None or hasattr(card.constraint, "start_date") for card in cards)
    return 24 * 3600 if is_daily else 3600


@lru_cache(maxsize=4096)
def _tiers(rules: Rules, tier: str, fast: bool, us_only: bool, period: float) -> list[tuple[int, Price]]:
    """Returns each price with the prompt size above which it holds, dearest first."""
    own = {key: rules.price[key] for key in _LISTED if key in rules.price}
    model, at_list_price = _find_model(rules)
    regional = us_only or (at_list_price and rules.region not in ("", "global"))
    factor = rules.price.get("regional_times", 1) if regional else 1
    if model is None:
        factor *= rules.price.get("batch_times", 1) if tier == "batch" else 1
        return [(-1, _completed(rules, own, factor))] if own.keys() >= {"input", "output"} else []
    hour = datetime.fromtimestamp(period, UTC)
    context = {"processing": "batch"} if tier == "batch" else {"service_tier": tier}
    card = _card(model, _billed_as(rules, hour), context | ({"speed": "fast"} if fast else {}))
    standard = {key: _rate(value, -1) for key, value in _card(model, _billed_as(rules, hour), {}).items()}
    if "input" not in card:
        return []
    starts = {step.start for value in card.values() for step in getattr(value, "tiers", ())}
    tiers = [(start, {key: _rate(value, start) for key, value in card.items()}) for start in {-1, *starts}]
    return sorted(
        ((start, _completed(rules, _overridden(rates, standard, own), factor)) for start, rates in tiers), reverse=True
    )


def _card(model: "ModelInfo", hour: datetime, context: dict[str, str]) -> dict[str, Any]:
    prices = model.get_prices(hour, context)
    return {key: value for key, name in _LISTED.items() if (value := getattr(prices, name)) is not None}


def _rate(value: Any, start: int) -> float:
    if not hasattr(value, "tiers"):
        return float(value)
    return float(next((step.price for step in reversed(value.tiers) if step.start <= start), value.base))


def _overridden(rates: dict[str, float], standard: dict[str, float], own: dict[str, float]) -> dict[str, float]:
    """Own prices stand for the standard tier. Other tiers, and cache prices not given, keep their proportions."""
    scale = own["input"] / standard["input"] if "input" in own and standard.get("input") else 1
    result = {key: rate if key == "output" else rate * scale for key, rate in rates.items()}
    for key, price in own.items():
        like = key if standard.get(key) else "input"
        result[key] = price * (rates[like] / standard[like] if standard.get(like) else 1)
    return result


def _completed(rules: Rules, rates: dict[str, float], factor: float) -> Price:
    """Reads and writes that have no price cost what input does."""
    plain = rates["input"]
    read = rates.get("read", plain * rules.price.get("read_times", 1))
    write = rates.get("write", plain * rules.price.get("write_times", 1))
    if rules.price.get("write_plus_read") and "write" in rates:
        write += read
    long_times = rules.price.get("write_long_times")
    write_long = rates.get("write_long", plain * long_times if long_times else write)
    return Price(*(rate * factor for rate in (plain, read, write, write_long, rates.get("output", 0))))


def _billed_as(rules: Rules, hour: datetime) -> datetime:
    """genai-prices cannot say that DeepSeek's peak hours began on a date and skip weekends."""
    if rules.provider != "deepseek" or not re.match(r"deepseek-(v4|flash)", rules.model):
        return hour
    weekend = hour >= _DEEPSEEK_FREE_WEEKENDS_FROM and (hour + _BEIJING).weekday() >= 5
    return hour.replace(hour=12) if weekend or hour < _DEEPSEEK_PEAKS_FROM else hour


@lru_cache(maxsize=256)
def _find_model(rules: Rules) -> "tuple[ModelInfo | None, bool]":
    """Returns the price card, and whether it leaves out a regional surcharge."""
    for provider_id, name in _lookups(rules):
        try:
            return price_data.snapshot().find_provider_model(name, None, provider_id, None)[1], provider_id != "aws"
        except LookupError:
            continue
    return None, True


def _lookups(rules: Rules) -> Iterator[tuple[str, str]]:
    if not rules.model:
        return
    if own := rules.served_by.prices:
        yield own, rules.model_id.rpartition("inference-profile/")[2]
        yield own, rules.model
    maker = built_in_providers().get(suggested_provider(rules.model) or "", rules.served_by).prices
    # Clouds and OpenRouter resell closed models at the maker's price; open weights cost what each host asks.
    resells = any(each in _PASS_THROUGH for each in (rules.provider, *rules.served_by.like))
    resold = resells and maker in ("anthropic", "openai", "google")
    if maker and (resold or rules.price.get("list_price")):
        yield maker, rules.model

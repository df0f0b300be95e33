"""Puts a comparison of scenarios into words, table cells and JSON, for the terminal and the window alike."""

from collections.abc import Iterator

from workbench.core.durations import duration
from workbench.core.figures import UNKNOWN, estimate, money, per_month, per_thousand, percent, plural, uncapitalised
from workbench.core.tree import JsonObject
from workbench.report.sentences import words
from workbench.whatif.comparison import ScenarioComparison
from workbench.whatif.gap_chart import CheapestRange, GapChart
from workbench.whatif.pruning import KEPT_AT_EACH_END, LONGEST_RESULT, RECENT_REPLIES
from workbench.whatif.replay import ScenarioResult
from workbench.whatif.scenarios import WHEN_OPTIMISED, Heartbeat, Scenario, ScenarioKind

HEADINGS = ("Scenario", "Cost", "A month", "vs now", "vs no cache", "Hit rate")
NAMES = {
    ScenarioKind.AS_IS: "As it is",
    ScenarioKind.NONE: "No caching",
    ScenarioKind.SHORT: "Short retention",
    ScenarioKind.LONG: "Long retention",
    ScenarioKind.HEARTBEAT: "Heartbeat",
    ScenarioKind.OPTIMISED: "Optimised layout",
    ScenarioKind.PRUNED: "Prune after expiry",
}
_HEADLINES = {
    ScenarioKind.AS_IS: "Keep it as it is.",
    ScenarioKind.SHORT: "Use the short retention.",
    ScenarioKind.LONG: "Use the long retention.",
    ScenarioKind.NONE: "Switch caching off.",
    ScenarioKind.OPTIMISED: "Optimise the layout.",
    ScenarioKind.OPTIMISED_LONG: "Optimise the layout and use the long retention.",
    ScenarioKind.HEARTBEAT: "Keep the cache warm with a heartbeat.",
    ScenarioKind.OPTIMISED_HEARTBEAT: "Optimise the layout and keep the cache warm with a heartbeat.",
}
_SWITCH = "The cache is asked to last this long. A request with no breakpoints gets them where they save money."
_DETAILS = {
    ScenarioKind.AS_IS: "The calls unchanged.",
    ScenarioKind.NONE: "Every token at the plain input price.",
    ScenarioKind.SHORT: _SWITCH,
    ScenarioKind.LONG: _SWITCH,
    ScenarioKind.OPTIMISED: (
        "Text that changes moves below the fixed text, the tools keep one order, and breakpoints are placed."
    ),
    ScenarioKind.PRUNED: (
        f"Once the cache expires, tool results over {LONGEST_RESULT:,} characters keep their first and last "
        f"{KEPT_AT_EACH_END:,}, and images go. The last {RECENT_REPLIES} exchanges stay whole."
    ),
}
_BEFORE_OPTIMISING = {optimised: plain for plain, optimised in WHEN_OPTIMISED.items()}
# The advice names the log's real bill when the replay is further from it than this share.
_NOTABLE_GAP = 0.05
# Two costs count as the same if they differ by less than this share.
_SAME = 0.005


def title(scenario: Scenario) -> str:
    name = scenario.model or NAMES[_BEFORE_OPTIMISING.get(scenario.kind, scenario.kind)]
    if scenario.heartbeat:
        name += f" every {duration(scenario.heartbeat.interval)}"
    if scenario.lifetime:
        name += f" ({scenario.lifetime})"
    return f"Optimised, {uncapitalised(name)}" if scenario.kind in _BEFORE_OPTIMISING else name


def explanation(result: ScenarioResult) -> str:
    beats = f" {plural(result.beats, 'heartbeat')} cost {money(result.beat_cost)} of the total."
    return _detail(result) + (beats if result.beats else "")


def _detail(result: ScenarioResult) -> str:
    """Says how the scenario works, or why it is not available."""
    if result.unavailable:
        return f"{words(result.unavailable)}."
    scenario = result.scenario
    parts = [_DETAILS[ScenarioKind.OPTIMISED]] if scenario.kind in _BEFORE_OPTIMISING else []
    if scenario.heartbeat:
        parts.append(_heartbeat_detail(scenario.heartbeat))
    elif scenario.kind is ScenarioKind.MODEL:
        parts.append(f"The same requests on {scenario.provider_label}, with replies of the same length.")
    else:
        parts.append(_DETAILS[_BEFORE_OPTIMISING.get(scenario.kind, scenario.kind)])
    if scenario.kind is ScenarioKind.NONE and not scenario.advisable:
        parts.append("This provider's cache cannot be switched off.")
    return " ".join([*parts, words(result.note)] if result.note else parts)


def _heartbeat_detail(heartbeat: Heartbeat) -> str:
    purpose = "too late for" if heartbeat.interval > heartbeat.renews.seconds else "to renew"
    stops = " It stops when that has cost as much as caching the text again." if heartbeat.gives_up else ""
    return (
        f"The last request is sent again after each {duration(heartbeat.interval)} of silence, "
        f"{purpose} a cache that lasts {heartbeat.renews.label}.{stops}"
    )


def worth_showing(found: ScenarioComparison) -> list[ScenarioResult]:
    """Returns the calls as they are, each other model that was asked for, and the scenarios that cost less."""
    now = found.results[0].cost
    return [
        each
        for each in found.results
        if now is None
        or each.kind in (ScenarioKind.AS_IS, ScenarioKind.MODEL)
        or each is found.recommended
        or (not each.unavailable and each.cost is not None and each.cost < now * (1 - _SAME))
    ]


def headings(found: ScenarioComparison) -> tuple[str, ...]:
    """Calls that show no pace are priced by the thousand, in place of the month."""
    return tuple(each if found.calls_per_day or each != "A month" else "1,000 calls" for each in HEADINGS)


def _by_thousand(found: ScenarioComparison, cost: float | None) -> float | None:
    return None if cost is None or not found.calls else 1000 * cost / found.calls


def cells(found: ScenarioComparison, result: ScenarioResult) -> tuple[str, ...]:
    """Returns the row of a result, under `headings`."""
    if result.unavailable:
        return title(result.scenario), "–", "–", "–", "–", "–"
    change = "–" if result.kind is ScenarioKind.AS_IS else _change(found.results[0].cost, result.cost)
    ratio = UNKNOWN if result.cost_ratio is None else f"{result.cost_ratio:.2f}×"
    month = money(found.per_month(result.cost) if found.calls_per_day else _by_thousand(found, result.cost))
    return title(result.scenario), money(result.cost), month, change, ratio, percent(result.hit_rate)


def _change(now: float | None, cost: float | None) -> str:
    if now is not None and cost == now:
        return "same"
    if not now or cost is None:
        return UNKNOWN
    change = cost / now - 1
    return "same" if abs(change) < _SAME else f"−{percent(-change)}" if change < 0 else f"+{change:,.0%}"


def headline(found: ScenarioComparison) -> str:
    if not found.finished:
        return "Still simulating. These are the figures so far."
    best = found.recommended
    return _HEADLINES[best.kind] if best else "No price is known for this model, so only hit rates can be compared."


def advice(found: ScenarioComparison) -> str:
    return " ".join(_advice(found))


def _advice(found: ScenarioComparison) -> Iterator[str]:
    best, now = found.recommended, found.results[0].cost
    if best is None or best.cost is None or now is None:
        return
    if best.kind is ScenarioKind.AS_IS:
        yield f"These calls cost {money(now)}, and no other way of caching them saves even 1%."
    else:
        saved = found.per_month(now - best.cost)
        monthly = f", or {per_thousand((now - best.cost) / found.calls) if saved is None else per_month(saved)}"
        saving = percent(1 - best.cost / now)
        yield f"These calls would cost {money(best.cost)} instead of {money(now)}: {saving} less{monthly}."
    if found.billed is not None and abs(found.billed - now) > _NOTABLE_GAP * now:
        billed = money(found.billed, estimated=False)
        yield f"Their real usage cost {billed}: a replay is an estimate, with no provider misses."
    if found.best_effort:
        yield "This provider does not promise a hit, so real hits may be fewer."
    if cheaper := found.cheaper_with_other_answers(best.cost):
        names = [f"{each.scenario.model or 'pruning'} ({money(each.cost)})" for each in cheaper]
        yield f"Cheaper still, though the answers may change: {', '.join(names)}."


def chart_subject(chart: GapChart) -> str:
    return f"one {'optimised ' if chart.optimised else ''}call of {estimate(chart.tokens)} tokens"


def range_cells(cheapest: CheapestRange) -> tuple[str, str]:
    """Returns the range of gaps, and the scenario that is the cheapest in it."""
    start, end, scenario = cheapest
    if end is None:
        return f"Over {duration(start)}" if start else "At any gap", title(scenario)
    return f"{duration(start)} to {duration(end)}" if start else f"Up to {duration(end)}", title(scenario)


def as_json(found: ScenarioComparison) -> JsonObject:
    curves, ranges = (found.chart.curves, found.chart.cheapest) if found.chart else ((), ())
    return {
        "simulated": True,
        "calls": found.calls,
        "billed": found.billed,
        "scenarios": [
            {**_result_as_json(each), "cost_per_month": found.per_month(each.cost)} for each in found.results
        ],
        "recommended": found.recommended and found.recommended.kind,
        "advice": f"{headline(found)} {advice(found)}".strip(),
        "cheapest_by_gap": [{"from": each.start, "to": each.end, "key": each.scenario.kind} for each in ranges],
        "cost_by_gap": {curve.scenario.kind: curve.steps for curve in curves},
        "notes": [words(each) for each in found.notes],
    }


def _result_as_json(result: ScenarioResult) -> JsonObject:
    figures = ("advisable", "cost", "cost_ratio", "hit_rate", "beats", "beat_cost")
    named = {"key": result.kind, "title": title(result.scenario), "detail": _detail(result)}
    return {**named, "available": not result.unavailable, **{name: getattr(result, name) for name in figures}}

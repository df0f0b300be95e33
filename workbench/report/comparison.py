"""The words for a comparison of two requests or layouts, and the JSON of `workbench diff`."""

from collections.abc import Sequence
from itertools import chain, repeat
from unicodedata import combining

from workbench.core.cause import Cause
from workbench.core.figures import capitalised, estimate, money, per_thousand, uncapitalised
from workbench.core.source_line import SourceLines
from workbench.diagnose import Comparison, Diagnosis, Verdict
from workbench.diagnose.differences import as_readers_see
from workbench.diagnose.harmless import Harmless
from workbench.layout.versions import Changeover, Renders
from workbench.report import results
from workbench.report.causes import what_and_where
from workbench.report.quoting import block_name, part_name, place_detail, place_name
from workbench.report.sentences import words
from workbench.report.source_lines import source_results

_VERDICTS = {
    Verdict.REJECTED: "Rejected:",
    Verdict.UNCACHED: "Not cached:",
    Verdict.REUSES: "Cache hit:",
    Verdict.BREAKS: "Cache miss:",
}
# A call that differs by less than this many dollars differs by nothing in 1,000 calls, to the cent.
_NEGLIGIBLE = 5e-6
# These Cyrillic and Greek letters are drawn like the Latin ones below them.
_AS_LATIN = str.maketrans(
    "аеорсухіјѕАВЕКМНОРСТХІЈЅοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "aeopcyxijsABEKMHOPCTXIJSoABEZHIKMNOPTYX",
)
_READ_AHEAD, _MUST_AGREE = 200, 4


def headline(comparison: Comparison) -> str:
    return " ".join(headline_parts(comparison))


def headline_parts(comparison: Comparison) -> tuple[str, str]:
    """Returns the verdict, and then what happened."""
    pair, found, verdict = comparison.pair, comparison.diagnosis, _VERDICTS[comparison.verdict]
    if found and comparison.verdict is Verdict.BREAKS:
        return verdict, uncapitalised(what_and_where(found))
    if found:
        return verdict, words(found.reason) + place_detail(found)
    if pair.reads_all:
        return verdict, "B reads all that A cached"
    return verdict, "nothing before the messages differs" if pair.continues else "only the question is new"


def details(comparison: Comparison) -> list[str]:
    """Returns sentences on the tokens and the dollars, and then on why the provider may do otherwise."""
    sentences = [_reading(comparison)]
    if comparison.diagnosis and comparison.diagnosis.lost_cost:
        sentences.append(f"The miss costs {per_thousand(comparison.diagnosis.lost_cost)}.")
    elif comparison.verdict is Verdict.REUSES and (more := next(comparison.beyond_cache(), None)) and more.lost_tokens:
        price = f", at {per_thousand(more.lost_cost)}" if more.lost_cost else ""
        sentences.append(f"It pays again for {estimate(more.lost_tokens)} tokens that A sent but did not cache{price}.")
    return [*sentences, *map(words, comparison.caveats)]


def message(comparison: Comparison) -> str:
    return " ".join([f"{headline(comparison)}.", *map(break_sentence, comparison.breaks[:1]), *details(comparison)])


def _reading(comparison: Comparison) -> str:
    pair, read = comparison.pair, comparison.predicted.read
    if comparison.verdict is Verdict.REJECTED:
        return "The provider would answer B with an error."
    if comparison.verdict is Verdict.UNCACHED:
        return f"B reads none of its {estimate(pair.b.tokens)} tokens from the cache."
    if pair.continues:
        return "How much B reads depends on what the provider holds."
    if pair.reads_all:
        return f"B reads {estimate(read)} of its {estimate(pair.b.tokens)} tokens from the cache."
    reading = f"B reads {estimate(read) if read else 'none'} of the {estimate(pair.first.stored)} tokens that A cached"
    if pair.entries and (blocks := pair.second.read_blocks):
        reading += f", up to the breakpoint on {block_name(pair.b.outline.place(blocks - 1))}"
    return f"{reading}."


def break_sentence(found: Diagnosis) -> str:
    """Says exactly what differs, and at which byte."""
    return f"{capitalised(words(found.reason))}{place_detail(found)}."


def is_invisible(found: Diagnosis) -> bool:
    """Says whether a reader could miss the first difference, which is then worth showing by its characters' names."""
    if (at := found.difference) is None:
        return False
    return found.cause in (Cause.WHITESPACE, Cause.UNICODE) or look_the_same(at.a, at.position, at.b, at.position)


def look_the_same(a: str, a_start: int, b: str, b_start: int) -> bool:
    """Says whether the next few characters that a reader can see are alike in two texts, from where they differ."""
    old, new = (_as_seen(text[start : start + _READ_AHEAD]) for text, start in ((a, a_start), (b, b_start)))
    return old[:_MUST_AGREE] == new[:_MUST_AGREE]


def _as_seen(text: str) -> str:
    plain = as_readers_see(text).translate(_AS_LATIN)
    return "".join(each for each in plain if each.isprintable() and each != " " and not combining(each))


def break_loss(found: Diagnosis, number: int) -> str:
    """Says what the break with this number, counted from 1, costs."""
    fixed = {1: "", 2: "1 is", 3: "1 and 2 are"}.get(number, f"1 to {number - 1} are")
    opening = f"Once {fixed} fixed, this loses" if fixed else "This loses"
    if found.lost_tokens is None:
        return f"{opening} an unknown number of tokens"
    if not found.lost_tokens:
        return f"{opening} nothing, as B does not repeat the text after it"
    price = "at an unknown price" if found.lost_cost is None else f"or {per_thousand(found.lost_cost)}"
    return f"{opening} {estimate(found.lost_tokens)} tokens, {price}"


def render_names(layout_name: str, renders: Renders) -> tuple[str, str]:
    first, second = [f"sample {each}" for each in renders.samples] or ["this call", "next call"]
    return f"{layout_name}, {first}", f"{layout_name}, {second}"


def changeover_sentences(costs: Changeover | None) -> tuple[str, ...]:
    if costs is None:
        return ()
    once = f"{money(costs.once)}, once" if costs.once > _NEGLIGIBLE else "nothing"
    later = f"{per_thousand(costs.after)}, {'up' if costs.per_call > 0 else 'down'} from {money(1000 * costs.before)}"
    if abs(costs.per_call) <= _NEGLIGIBLE:
        later = f"the same as before, {per_thousand(costs.after)}"
    return f"Switching to B costs {once}.", f"Later calls cost {later}."


def harmless_results(comparison: Comparison) -> list[results.HarmlessResult]:
    return [
        results.HarmlessResult(_with_others(place_name(each.place), each), words(each.reason))
        for each in comparison.harmless
    ]


def harmless_lines(comparison: Comparison) -> list[str]:
    return [f"{_with_others(part_name(each.place), each)}: {words(each.reason)}" for each in comparison.harmless]


def _with_others(place: str, harmless: Harmless) -> str:
    place = place or "further on"
    return f"{place} and {harmless.others:,} more" if harmless.others else place


def _break_result(found: Diagnosis, lines: SourceLines | None) -> results.BreakResult:
    why = words(found.reason)
    return results.BreakResult(
        found.cause, found.pointer, found.offset, why, found.lost_tokens, found.lost_cost, **source_results(lines)
    )


def diff_result(
    comparison: Comparison, costs: Changeover | None, lines: Sequence[SourceLines | None] = ()
) -> results.DiffResult:
    found = comparison.diagnosis
    return results.DiffResult(
        verdict=comparison.verdict,
        certain=comparison.certain,
        cause=comparison.cause,
        pointer=found.pointer if found else None,
        offset=found.offset if found else None,
        message=message(comparison),
        predicted=results.counts_of(comparison.predicted),
        cached=comparison.pair.first.stored,
        lost_tokens=found.lost_tokens if found else 0,
        lost_cost=found.lost_cost if found else 0,
        breaks=list(map(_break_result, comparison.breaks, chain(lines, repeat(None)))),
        harmless=harmless_results(comparison),
        changeover=results.ChangeoverResult(costs.once, costs.per_call) if costs else None,
    )

"""Sets a report out as Markdown, with charts that are made of text."""

from collections.abc import Iterable, Iterator

from workbench.core.figures import percent
from workbench.report.markdown_text import fence_for, plain
from workbench.report.quoting import shown
from workbench.report.team_report.content import LONGEST_DIFF_LINE, SIGNATURE, Entry, TeamReport

_MOST_BARS, _BAR_WIDTH = 12, 40


def as_markdown(report: TeamReport) -> str:
    names = [each.name for each in report.figures]
    values = [f"**{plain(each.value)}** {plain(each.note)}".rstrip() for each in report.figures]
    parts = [
        f"<!-- {SIGNATURE} -->",
        f"# {plain(report.title)}",
        plain(report.subtitle),
        f"**{plain(report.headline)}**",
        "\n".join(f"| {' | '.join(row)} |" for row in (names, ["---"] * len(names), values)),
    ]
    if series := report.series:
        buckets = series.buckets(range(len(series.timeline)), _MOST_BARS)
        if chart := _bars((f"From call {each.span.start + 1:,}", each.hit_rate) for each in buckets):
            parts += ["## Read from the cache, in the order of time", chart]
    for heading, entries in report.sections:
        parts += [f"## {heading}", *(part for each in entries for part in _entry(each))] if entries else []
    return "\n\n".join(filter(None, [*parts, "---", *map(plain, report.notes)])) + "\n"


def _entry(entry: Entry) -> Iterator[str]:
    yield f"### {plain(entry.title)}"
    yield entry.cost and f"**{plain(entry.cost)}**"
    yield _bars((bar.name, bar.usage.hit_rate) for bar in entry.bars)
    yield "".join(f"\n- {label}: {plain(text)}" if label else f" {plain(text)}" for label, text in entry.rows).lstrip()
    if diff := "\n".join(f"{kind} {shown(text, LONGEST_DIFF_LINE)}" for kind, text in entry.diff):
        fence = fence_for(diff, 3)
        yield f"{fence}diff\n{diff}\n{fence}"


def _bars(rates: Iterable[tuple[str, float | None]]) -> str:
    known = [(name, rate) for name, rate in rates if rate is not None]
    width = max((len(name) for name, _ in known), default=0)
    lines = [
        f"{name:<{width}}  {('█' * round(rate * _BAR_WIDTH)).ljust(_BAR_WIDTH, '░')} {percent(rate):>4} read"
        for name, rate in known
    ]
    return "\n".join(["```", *lines, "```"]) if lines else ""

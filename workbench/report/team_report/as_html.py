"""Sets a report out as one page that loads nothing and runs nothing."""

from collections.abc import Iterator
from html import escape

from workbench.core.figures import count, percent
from workbench.report.quoting import shown
from workbench.report.team_report.content import LONGEST_DIFF_LINE, SIGNATURE, Bar, Entry, TeamReport
from workbench.traffic.series import Series

_WIDTH, _HEIGHT, _MOST_BARS, _FEWEST_SLOTS = 800, 180, 100, 12
_KINDS = {"read": "Read from the cache", "write": "Written to it", "uncached": "Not cached"}
_LEGEND = " ".join(f'<span><b class="{kind}">■</b> {name}</span>' for kind, name in _KINDS.items())
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "muted", " ": "kept"}
_STYLE = """
:root { color-scheme: light dark; --text: #1b2130; --muted: #5b6475; --page: #f6f7f9; --card: #fff; --line: #dfe3ea;
  --read: #1a8a68; --write: #e29a00; --uncached: #a6aebc; --added: #dcf3e8; --removed: #fbe3e1; }
@media screen and (prefers-color-scheme: dark) { :root { --text: #e8ebf1; --muted: #9aa3b4; --page: #14171d;
  --card: #1d212a; --line: #2e3441; --read: #35b58c; --write: #e9ab2e; --uncached: #6b7385; --added: #173a2e;
  --removed: #452223; } }
body { margin: 0; background: var(--page); color: var(--text); font: 16px/1.5 system-ui, sans-serif; }
main { max-width: 52rem; margin: 0 auto; padding: 2.5rem 1.25rem; overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; line-height: 1.25; margin: 0; } h3 { font-size: 1.05rem; margin: 0; }
h2 { font-size: 1.15rem; margin: 2rem 0 .6rem; break-after: avoid; }
p { margin: .35rem 0; } .headline { font-size: 1.25rem; font-weight: 600; margin: 1.2rem 0; }
.muted, dt, small, footer, figcaption { color: var(--muted); font-size: .9rem; } footer { margin-top: 2rem; }
dd { margin: 0; } svg { display: block; width: 100%; }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .75rem; }
.figures b { display: block; font-size: 1.5rem; font-weight: 600; } small { display: block; line-height: 1.3; }
.figures div, section, figure { background: var(--card); border: 1px solid var(--line); border-radius: 10px;
  padding: .8rem 1rem; break-inside: avoid; }
section, figure { margin: 0 0 .75rem; }
header, figcaption, .legend { display: flex; flex-wrap: wrap; gap: 0 1rem; align-items: baseline; }
header, figcaption { justify-content: space-between; }
section dl { display: grid; grid-template-columns: 5rem 1fr; gap: .25rem .75rem; margin: .5rem 0 0;
  align-items: baseline; }
.bar { display: grid; grid-template-columns: 1fr 5.5rem; gap: .75rem; align-items: baseline; text-align: right; }
.bar svg { align-self: center; height: 1.1rem; border-radius: 3px; } figure svg { height: 11rem; margin: .25rem 0; }
pre { margin: .75rem 0 0; font-size: .8rem; white-space: pre-wrap; border: 1px solid var(--line); border-radius: 6px; }
pre span { display: block; padding: 0 .5rem 0 1.5rem; text-indent: -1rem; } pre .muted { font-size: inherit; }
.added { background: var(--added); } .removed { background: var(--removed); }
.read { fill: var(--read); color: var(--read); } .write { fill: var(--write); color: var(--write); }
.uncached { fill: var(--uncached); color: var(--uncached); }
@media (max-width: 30rem) { section dl { grid-template-columns: 1fr; gap: 0; } dt:not(:empty) { margin-top: .3rem; } }
@media print { :root { color-scheme: light; } body { background: none; font-size: 13px; } main { padding: 0; }
  html { font-size: 13px; } }
"""


def as_html(report: TeamReport) -> str:
    figures = "".join(
        f"<div><dt>{escape(name)}</dt><dd><b>{escape(value)}</b><small>{escape(note)}</small></dd></div>"
        for name, value, note in report.figures
    )
    lines = [
        f'<!doctype html>\n<!-- {SIGNATURE} -->\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        f"<title>{escape(report.title)}</title>\n<style>{_STYLE}</style>\n<main>",
        f'<h1>{escape(report.title)}</h1>\n<p class="muted">{escape(report.subtitle)}</p>',
        f'<p class="headline">{escape(report.headline)}</p>\n<dl class="figures">{figures}</dl>',
        *(_chart(report.series) if report.series else ()),
    ]
    for heading, entries in report.sections:
        lines += [f"<h2>{heading}</h2>", *map(_entry, entries)] if entries else []
    lines += ["<footer>", *(f"<p>{escape(note)}</p>" for note in report.notes), "</footer>\n</main>\n</html>"]
    return "\n".join(lines) + "\n"


def _entry(entry: Entry) -> str:
    rows = [(bar.name, _bar(bar)) for bar in entry.bars]
    rows += [("", f'<div class="legend muted">{_LEGEND}</div>')] if rows else []
    rows += [(label, escape(text)) for label, text in entry.rows]
    cells = "".join(f"<dt>{escape(label)}</dt><dd>{markup}</dd>" for label, markup in rows)
    diff = "".join(
        f'<span class="{_DIFF_CLASSES[kind]}">{kind.replace("@", "…")} {escape(shown(text, LONGEST_DIFF_LINE))}</span>'
        for kind, text in entry.diff
    )
    header = f"<header><h3>{escape(entry.title)}</h3><b>{escape(entry.cost)}</b></header>"
    return f"<section>{header}<dl>{cells}</dl>{diff and f'<pre>{diff}</pre>'}</section>"


def _bar(bar: Bar) -> str:
    usage, left, parts = bar.usage, 0.0, ""
    for kind, tokens in zip(_KINDS, (usage.read, usage.write, usage.uncached), strict=True):
        width = 100 * (tokens or 0) / (usage.input or 1)
        parts += f'<rect class="{kind}" x="{left:.1f}%" width="{width:.1f}%" height="100%"/>'
        left += width
    return f'<div class="bar"><svg aria-hidden="true">{parts}</svg>{escape(percent(usage.hit_rate))} read</div>'


def _chart(series: Series) -> Iterator[str]:
    buckets = series.buckets(range(len(series.timeline)), _MOST_BARS)
    if not (tallest := max((each.read + each.write + each.uncached for each in buckets), default=0)):
        return
    step = _WIDTH / max(len(buckets), _FEWEST_SLOTS)
    yield "<h2>The input of each call</h2>\n<figure>"
    yield f'<figcaption><span>{count(round(tallest))} tokens</span><span class="legend">{_LEGEND}</span></figcaption>'
    yield f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" preserveAspectRatio="none" role="img" aria-label="Tokens a call">'
    for number, bucket in enumerate(buckets):
        top, bars = float(_HEIGHT), ""
        for kind, tokens in zip(_KINDS, (bucket.read, bucket.write, bucket.uncached), strict=True):
            top -= (height := _HEIGHT * tokens / tallest)
            place = f'x="{number * step:.1f}" y="{top:.1f}" width="{0.85 * step:.1f}" height="{height:.1f}"'
            bars += f'<rect class="{kind}" {place}/>' if tokens else ""
        read = escape(percent(bucket.hit_rate))
        yield f"<g><title>From call {bucket.span.start + 1:,}: {read} read</title>{bars}</g>"
    means = " Each bar is the average of a few." if len(buckets) < len(series.timeline) else ""
    yield f"</svg>\n<figcaption>The calls in the order of time. Reading costs least.{means}</figcaption>\n</figure>"

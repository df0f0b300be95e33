"""Writes a comparison as Markdown, for a pull request. Whatever came from a prompt stays text."""

from collections.abc import Iterator, Sequence

from workbench.core.figures import estimate, money
from workbench.diagnose import Comparison, Diagnosis
from workbench.report.causes import cause_name
from workbench.report.comparison import details, harmless_lines, headline
from workbench.report.markdown_text import code, fence_for, plain
from workbench.report.quoting import exact_place, excerpts
from workbench.report.sentences import words


def as_markdown(comparison: Comparison, names: tuple[str, str], remarks: Sequence[str] = ()) -> str:
    parts = [
        f"### Prompt cache: {comparison.verdict}",
        f"A is {code(names[0])}, and B is {code(names[1])}.",
        f"**{plain(headline(comparison))}.** {plain(' '.join(details(comparison)))}",
    ]
    if comparison.diagnosis and (at := comparison.diagnosis.difference):
        old, new, _ = excerpts(at.a, at.b, at.position)
        fence = fence_for(old + new, 3)
        parts.append(f"{fence}diff\n- {old}\n+ {new}\n{fence}")
    if comparison.breaks:
        parts.append("\n".join(_table(comparison)))
    if remarks:
        parts.append(plain(" ".join(remarks)))
    if comparison.harmless:
        items = "\n".join(f"- {plain(each)}" for each in harmless_lines(comparison))
        parts.append(f"<details><summary>Differences that cost nothing</summary>\n\n{items}\n\n</details>")
    return "\n\n".join(parts) + "\n"


def _table(comparison: Comparison) -> Iterator[str]:
    yield "| # | Cause | Where | What | Tokens lost | Cost per 1,000 calls |"
    yield "|--:|---|---|---|--:|--:|"
    for number, found in enumerate(comparison.breaks, 1):
        tokens, cost = estimate(found.lost_tokens), plain(money(found.lost_cost and 1000 * found.lost_cost))
        cells = (str(number), cause_name(found), _where(found), plain(words(found.reason)), tokens, cost)
        yield f"| {' | '.join(cells)} |"


def _where(found: Diagnosis) -> str:
    return code(where).replace("|", "\\|") if (where := exact_place(found)) else ""

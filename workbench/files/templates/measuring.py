"""Replaces the guesses about a template's placeholders with what a log's calls had in their places."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

from workbench.core.block import Kind, Role
from workbench.core.layout import FEW_CALLS, Evidence, LoggedCall, Rate, Variable
from workbench.diagnose import Blame
from workbench.files.requests import split_within_limits
from workbench.files.templates.as_layout import NAMED_HOLE, NamedPrompt
from workbench.files.templates.guesses import variable_for
from workbench.files.templates.origin import TemplateOrigin
from workbench.files.templates.prompt import MARKER
from workbench.inference.rates import Timeline, rates_of
from workbench.layout.workload.calls import LogSpan, measured_workload
from workbench.traffic import CallReport, summarise

_END_OF_MESSAGE = "\ufdd2"
_LONG_VALUE = 2000
"""A value of this many characters that two calls share is taken for fixed text, such as rules read from a file."""


def measured(origin: TemplateOrigin, reports: Sequence[CallReport]) -> TemplateOrigin | None:
    """Returns None if no call was made from this prompt. The calls also say which model it is for."""
    return next(iter(all_measured([origin], reports)), None)


def all_measured(origins: Sequence[TemplateOrigin], reports: Sequence[CallReport]) -> list[TemplateOrigin]:
    """Returns the prompts that calls were made from. Each request is split once a role, however many there are."""
    in_time, span = sorted(reports, key=lambda each: each.seconds), LogSpan.of(reports)

    @cache
    def texts(role: Role) -> list[tuple[CallReport, str]]:
        return [(each, _text(each, role)) for each in in_time]

    return [found for origin in origins if (found := _measured(origin, texts, span))]


def _measured(
    origin: TemplateOrigin, texts: Callable[[Role], Sequence[tuple[CallReport, str]]], log: LogSpan
) -> TemplateOrigin | None:
    named = NamedPrompt(origin.prompt)
    longest = max(named.texts, key=lambda each: len(named.texts[each].string))
    parts = NAMED_HOLE.split(named.texts[longest].string.replace(MARKER, ""))
    found = [(each, values) for each, text in texts(longest.role) if (values := _values(parts, text)) is not None]
    if not found:
        return None
    # A text may go to several models. The file's own model counts, or else the one with the most calls.
    models = Counter(_model(report) for report, _ in found)
    model = origin.prompt.model if origin.prompt.model in models else models.most_common(1)[0][0]
    found = [(report, values) for report, values in found if _model(report) == model]
    calls = [report for report, _ in found]
    timeline = Timeline([each.conversation or -each.index for each in calls], [each.seconds for each in calls])
    guesses = {name: variable_for(hole, name, {}) for hole, name in named.names.items()}
    paragraphs = [NAMED_HOLE.findall(each) for each in named.texts[longest].string.split("\n\n")]
    variables = tuple(_variables([values for _, values in found], timeline, guesses, paragraphs))
    lost = (each.diagnosis for each in summarise(calls).causes if each.tokens)
    causes = frozenset(each.cause for each in lost if each.cause and each.blame is Blame.REQUEST)
    rules, request, overrides = calls[-1].rules, calls[-1].call.request, origin.overrides
    if request and not (overrides.model or overrides.provider):
        dialect = overrides.dialect or (request.dialect if origin.prompt.call is None else None)
        overrides = replace(overrides, model=request.model_id, provider=rules.provider, dialect=dialect)
    logged = [
        LoggedCall(report.index, report.call, report.seconds, conversation, values, range(0))
        for (report, values), conversation in zip(found, timeline.conversations, strict=True)
    ]
    figures = measured_workload(logged, variables, log)
    workload = figures if figures.log_seconds and len(logged) >= FEW_CALLS else None
    return replace(origin, overrides=overrides, measured=variables, causes=causes, workload=workload)


def _model(report: CallReport) -> str | None:
    return report.call.request.model_id if report.call.request else None


def _text(report: CallReport, role: Role) -> str:
    if report.call.request is None or report.unreadable:
        return ""
    blocks = split_within_limits(report.call.request).blocks
    # Many programs send a template with no roles as the user's message.
    own = (each for each in blocks if each.kind is Kind.TEXT and each.role in (role, Role.USER))
    turns = groupby(own, lambda each: each.role)
    return _END_OF_MESSAGE.join("\n".join(each.text or "" for each in turn) for _, turn in turns).replace(MARKER, "")


def _values(parts: Sequence[str], text: str) -> dict[str, str] | None:
    """Finds the template's lines in the text, in order. `parts` has fixed text and variables' names by turns."""
    values: dict[str, str] = {}
    waiting: list[str] = []
    position, before = 0, ""
    for number, part in enumerate(parts):
        if number % 2:
            waiting.append(part)
            continue
        # A value that follows words on its line, with nothing behind it, ends with that line.
        if len(waiting) == 1 and before and part.startswith("\n") and not part.strip() and number < len(parts) - 1:
            value = text[position:].partition("\n")[0]
            values.setdefault(waiting.pop(), value.strip())
            position += len(value)
        for line in filter(None, map(str.strip, part.split("\n"))):
            if (start := text.find(line, position)) < 0:
                return None
            # Nothing else tells where the first of two placeholders in a row ends, so neither is measured.
            if len(waiting) == 1:
                values.setdefault(waiting[0], text[position:start].strip())
            waiting, position = [], start + len(line)
        before = part.rpartition("\n")[2].strip()
    if len(waiting) == 1:
        values.setdefault(waiting[0], text[position:].partition(_END_OF_MESSAGE)[0].strip())
    return values if position else None


def _variables(
    calls: Sequence[dict[str, str]], timeline: Timeline, guesses: Mapping[str, Variable], paragraphs: list[list[str]]
) -> Iterator[Variable]:
    """`paragraphs` has the names in each paragraph, because a plan beside a user's name is judged with that name."""
    columns = {name: tuple(values[name] for values in calls) for name in calls[0]}
    neighbours = {
        column: [columns[other] for names in paragraphs if name in names for other in names if other in columns]
        for name, column in columns.items()
    }
    rates = rates_of(neighbours, neighbours, timeline)
    for name, column in columns.items():
        rate, distinct = rates[column], list(dict.fromkeys(column))
        # That a value stayed the same in a few calls may only mean that they came from one user on one day.
        if rate is not Rate.NEVER or len(calls) >= FEW_CALLS:
            samples = dict(zip("AB", distinct[-1:] if rate is Rate.NEVER else distinct, strict=False))
            yield Variable(name, rate, samples, None, Evidence.CALLS, len(distinct))
        elif guesses[name].rate is Rate.NEVER or (calls[1:] and len(distinct[-1]) >= _LONG_VALUE):
            yield Variable(name, rate, {"A": distinct[-1]}, None, Evidence.CALLS, len(distinct))

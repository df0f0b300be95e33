"""Opens the prompts in a request, a layout, a log or several requests, and writes a log's calls back repaired."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.cache.estimator import Estimator
from workbench.core.call import Call
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural
from workbench.core.layout import Layout
from workbench.dialects.render import render
from workbench.files.importing import Opened, open_template
from workbench.files.logs import Log
from workbench.files.logs.collector import Problem
from workbench.files.requests import split_within_limits
from workbench.layout.learning import LearnedPrompt, layout_from, learn
from workbench.layout.optimise import Optimisation, optimise
from workbench.layout.workload import LogSender
from workbench.report.sentences import words
from workbench.traffic import CallContext, CallReport, LogEntry, replay_log

if TYPE_CHECKING:
    from workbench.files.templates.origin import TemplateOrigin

Progress = Callable[[float], None]

_NAMES_LISTED = 12


def learned_prompts(estimator: Estimator, log: Log, name: str, progress: Progress | None = None) -> list[Opened]:
    """Returns the prompts of a log, the costliest first."""
    tell = progress or (lambda _: None)
    reports = replay_log(estimator, log.entries, lambda share: tell(share / 2)).reports()
    prompts = learn(estimator, reports, name, lambda share: tell((1 + share) / 2))
    return [_opened(each) for each in sorted(prompts, key=lambda each: _spent(each, reports), reverse=True)]


def repairs_of(
    estimator: Estimator, reports: Sequence[CallReport], name: str, progress: Progress | None = None
) -> list[Optimisation]:
    """Repairs each prompt that has calls to learn from and that missed. A log with no requests has none."""
    tell = progress or (lambda _: None)
    if not any(each.call.request and each.lost_tokens for each in reports):
        return []
    learned = learn(estimator, reports, name, lambda share: tell(share / 2))
    layouts = [each.layout for each in learned if len(each.calls) > 1]
    repairs: list[Optimisation] = []
    for layout in layouts:
        repairs.append(
            optimise(estimator, layout, progress=lambda own: tell((1 + (len(repairs) + own) / len(layouts)) / 2))
        )
    return repairs


def template_prompts(estimator: Estimator, origin: "TemplateOrigin", name: str | None, log: Log | None) -> list[Opened]:
    """Returns the prompt with this name, or else all the prompts of a template or a source file, the longest first.

    With a log, only the prompts that its calls were made from are returned, with what those calls showed.
    """
    prompts = origin.file.longest_first if name is None else [origin.file.prompt(name)]
    origins = [replace(origin, name=each.name) for each in prompts]
    if log:
        from workbench.files.templates.measuring import all_measured

        reports = replay_log(estimator, log.entries).reports()
        if not (origins := all_measured(origins, reports)):
            raise WorkbenchError(f"no call in {log_name(log)} has its text. If it has changed since, record new calls")
    return [open_template(estimator, each) for each in origins]


def prompt_of_pair(estimator: Estimator, log: Log, name: str) -> Opened:
    """Takes two requests that were named together for calls of one prompt, however little they share."""
    a, b = (split_within_limits(call.request) for call in log.calls if call.request)
    return _opened(layout_from(estimator, a, b, name))


def joined(parts: Iterable[Opened | Log]) -> Log:
    """Makes one log of requests and logs."""
    entries, problems = list[LogEntry](), list[Problem]()
    for part in parts:
        if isinstance(part, Log):
            entries += part.entries
            problems += part.problems
        else:
            entries.append(LogEntry(Call(render(part.layout).request), CallContext(part.name)))
    return Log(entries, problems)


def log_files(log: Log) -> list[Path]:
    return [Path(name) for name in dict.fromkeys(entry.context.file for entry in log.entries)]


def log_name(log: Log) -> str:
    first, *others = (file.name for file in log_files(log))
    return " and ".join([first, *others]) if len(others) < 2 else f"{first} and {len(others):,} more"


def _spent(prompt: LearnedPrompt, reports: Sequence[CallReport]) -> tuple[float, int]:
    own = [reports[call.position] for call in prompt.calls]
    return sum(each.cost.total for each in own if each.cost), sum(each.usage.input or 0 for each in own if each.usage)


def _opened(prompt: LearnedPrompt) -> Opened:
    """One call shows no more than a lone request does, and is judged as one."""
    layout, request = prompt.layout, prompt.calls[0].call.request
    if len(prompt.calls) == 1 and request:
        layout = Layout.of(split_within_limits(request))
    return Opened(prompt.name, layout, True, remarks=tuple(map(words, prompt.remarks)))


def prompt_named(prompts: Sequence[Opened], name: str) -> Opened:
    if found := [each for each in prompts if each.name.casefold() == name.strip().casefold()]:
        return found[0]
    raise WorkbenchError(f"there is no prompt called {name}: choose from {prompt_names(prompts)}")


def prompt_names(prompts: Sequence[Opened]) -> str:
    more = f" and {len(prompts) - _NAMES_LISTED:,} more" if len(prompts) > _NAMES_LISTED else ""
    return ", ".join(f"“{each.name}”" for each in prompts[:_NAMES_LISTED]) + more


def call_in(log: Log, number: int, name: str) -> Opened:
    """Returns a call's request. Calls count from 1, as Traffic lists them."""
    if not 1 <= number <= len(log.entries):
        raise WorkbenchError(f"{name}: the log has {plural(len(log.entries), 'call')}, which count from 1")
    call, context = log.entries[number - 1]
    if call.request is None:
        raise WorkbenchError(f"{name}: the log does not hold this call's request")
    notices = ("This request was put together from parts, and is not all that the provider saw.",) * context.rebuilt
    return Opened(name, Layout.of(split_within_limits(call.request)), notices=notices)


def repaired_calls(log: Log, layouts: Iterable[Layout]) -> list[Call]:
    """Returns every call in the log's order, as these layouts would have sent it, and with no usage."""
    requests = [entry.call.request for entry in log.entries]
    for layout in layouts:
        if layout.workload and layout.workload.calls:
            sender = LogSender(layout)
            for logged in layout.workload.calls:
                requests[logged.position] = sender.outline(logged).request
    return [
        replace(call, request=request, observed=None, response_id=None, first_token=None, miss_reason="")
        for call, request in zip(log.calls, requests, strict=True)
    ]

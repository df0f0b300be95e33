"""Learns the layout of each prompt in a log from its calls."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from workbench.cache.estimator import Estimator
from workbench.core.block import Outline, Section
from workbench.core.call import Call
from workbench.core.errors import Refused, WorkbenchError
from workbench.core.layout import FEW_CALLS, Layout, LoggedCall
from workbench.core.remark import Remark
from workbench.inference.gaps import BLOCK_END
from workbench.inference.prompts import CallParts, InferredPrompt, PartReader, as_one_prompt, infer_prompts
from workbench.inference.rates import Timeline
from workbench.layout.learning.build import LayoutBuilder, Learned
from workbench.layout.learning.names import unused
from workbench.layout.learning.titles import prompt_name
from workbench.layout.workload import with_calls
from workbench.layout.workload.calls import LogSpan
from workbench.layout.workload.misses import misses_among
from workbench.traffic import CallReport, LogEntry, replay_log
from workbench.traffic.context import Purpose
from workbench.traffic.predecessors import Outlines

__all__ = ["Learned", "LearnedPrompt", "layout_from", "learn"]


@dataclass(frozen=True)
class LearnedPrompt:
    name: str
    layout: Layout
    remarks: tuple[Remark, ...] = ()

    @property
    def calls(self) -> tuple[LoggedCall, ...]:
        return self.layout.workload.calls if self.layout.workload else ()


def learn(
    estimator: Estimator, reports: Sequence[CallReport], name: str, progress: Callable[[float], None] | None = None
) -> Sequence[LearnedPrompt]:
    """Returns the prompts of the log called `name`, the one with most calls first.

    `progress` is told the share that is done, and cancels by raising.
    """
    tell = progress or (lambda _: None)
    log = _LogLearner(reports, name)
    calls = log.read(lambda share: tell(0.3 * share))
    if not calls:
        raise WorkbenchError(Remark(Learned.NO_REQUESTS, calls=len(reports)))
    ticks = count()

    def tick() -> None:
        tell(0.3 + 0.4 * min(1, next(ticks) / len(calls)))

    # An agent's subagents share its boilerplate and often their tools, so a shared passage does not make them one.
    prompts = [
        (prompt, purpose)
        for purpose, own in log.by_purpose(calls).items()
        for prompt in infer_prompts(own, tick, strict=purpose is Purpose.SUBAGENT)
    ]
    found: dict[str, LearnedPrompt] = {}
    done = 0
    for prompt, purpose in sorted(prompts, key=lambda each: (-len(each[0].calls), each[0].calls[0].number)):
        tell(0.7 + 0.3 * done / len(calls))
        # A dialect may have no place for a block that only some calls have. Those calls count as left out.
        with suppress(Refused):
            learned = log.learned(prompt, purpose)
            title = unused(learned.name, found, " ")
            found[title] = replace(learned, name=title)
            done += len(prompt.calls)
    left_out = [Remark(Learned.LEFT_OUT, calls=len(reports) - done, of=len(reports))] if done < len(reports) else []
    return [replace(each, remarks=(*each.remarks, *left_out)) for each in found.values()]


def layout_from(estimator: Estimator, a: Outline, b: Outline, name: str = "") -> LearnedPrompt:
    """Takes two requests for calls of one prompt, however little they share."""
    if a.request.dialect is not b.request.dialect:
        raise Refused(f"A is {a.request.dialect.label} and B is {b.request.dialect.label}: convert one of them first")
    log = _LogLearner(replay_log(estimator, [LogEntry(Call(each.request)) for each in (a, b)]).reports(), name)
    learned = log.learned(as_one_prompt(log.read(lambda _: None)))
    first, second = estimator.prepare(a).settings, estimator.prepare(b).settings
    differing = [key for key in first if key in second and first[key].value != second[key].value]
    return replace(learned, remarks=(*(Remark(Learned.SETTING, name=key) for key in differing), *learned.remarks))


class _LogLearner:
    def __init__(self, reports: Sequence[CallReport], name: str) -> None:
        self._span, self._outlines = LogSpan.of(reports, name), Outlines()
        self._reports = {report.index: report for report in sorted(reports, key=lambda each: each.seconds)}

    def read(self, progress: Callable[[float], None]) -> list[CallParts]:
        """Returns the calls whose whole request is known, in the order of time."""
        reader, calls = PartReader(), []
        for done, report in enumerate(self._reports.values()):
            progress(done / len(self._reports))
            if (request := report.call.request) and not (report.context.rebuilt or report.call.failed):
                with suppress(WorkbenchError):
                    cache = request.dialect, report.rules.provider, report.rules.model
                    calls.append(reader.read(report.index, self._outlines.of(request), cache))
        return calls

    def by_purpose(self, calls: Sequence[CallParts]) -> dict[Purpose, list[CallParts]]:
        """Parts the subagents and side calls from the main conversation.

        A compaction or a fork that sends the main prompt stays with it, because it reads what the main calls cached.
        """
        main = [call for call in calls if self._reports[call.number].purpose is Purpose.MAIN]
        tools, heads = {call.tool_names for call in main}, {(call.tool_names, call.system.text) for call in main}
        found = defaultdict[Purpose, list[CallParts]](list)
        for call in calls:
            purpose = self._reports[call.number].purpose
            is_fork = purpose is Purpose.SUBAGENT and (call.tool_names, call.system.text) in heads
            is_main = is_fork or (purpose is Purpose.COMPACTION and call.tool_names in tools)
            found[Purpose.MAIN if is_main else purpose].append(call)
        return found

    def learned(self, prompt: InferredPrompt, purpose: Purpose = Purpose.MAIN) -> LearnedPrompt:
        reports = [self._reports[call.number] for call in prompt.calls]
        if any(each.purpose is Purpose.COMPACTION or each.context.compacted for each in reports):
            prompt = _without_summaries(prompt)
        timeline = Timeline.of(prompt, [each.conversation for each in reports], [each.seconds for each in reports])
        shown = _call_to_show(prompt)
        request = reports[shown].call.request
        assert request
        built = LayoutBuilder(prompt, timeline, shown, self._outlines.of(request))
        logged = []
        for at, (call, report) in enumerate(zip(prompt.calls, reports, strict=True)):
            values, own = {name: column[at] for name, column in built.columns.items()}, prompt.turns(call)
            turns = range(call.first_message + own.start, call.first_message + own.stop)
            logged.append(
                LoggedCall(report.index, report.call, report.seconds, timeline.conversations[at], values, turns)
            )
        continues = len(set(timeline.conversations)) < len(logged)
        grows = continues and len({len(call.turns) for call in logged}) > 1
        layout = replace(built.layout, grows=grows if len(logged) > 1 else None)
        layout = with_calls(layout, logged, built.conversation, self._span, misses_among(layout, logged, self._reports))
        if len(logged) < FEW_CALLS:
            built.remarks.append(Remark(Learned.FEW_CALLS if len(logged) > 1 else Learned.ONE_CALL, calls=len(logged)))
        blocks = zip(layout.ids, layout.outline.blocks, strict=True)
        texts = [
            block.text or ""
            for at, block in blocks
            if block.section is not Section.TOOLS and at not in built.conversation
        ]
        plain = f"Prompt for {model}" if (model := reports[shown].model) else "Prompt"
        return LearnedPrompt(prompt_name(texts, purpose, plain), layout, tuple(built.remarks))


def _without_summaries(prompt: InferredPrompt) -> InferredPrompt:
    """A compaction puts other blocks into the first message, which makes it the conversation's and no template's."""
    blocks = {call.messages[0].text.count(BLOCK_END) for call in prompt.calls} if prompt.opening else set()
    return replace(prompt, opening=[]) if len(blocks) > 1 else prompt


def _call_to_show(prompt: InferredPrompt) -> int:
    """Chooses a late call, which has any edit, with all blocks and tools and a history of the usual length."""
    calls = prompt.calls
    if len(calls) == 2 and len(calls[0].messages) == len(calls[1].messages):
        return 0
    usual = max(sorted(len(call.messages) for call in calls)[len(calls) // 2], len(prompt.opening) + 3)
    late = len(calls) - max(FEW_CALLS, len(calls) // 10)

    def merit(at: int) -> tuple[int, ...]:
        call = calls[at]
        blocks = call.system.text.count(BLOCK_END)
        has_history = min(len(prompt.turns(call)), 2)
        return has_history, at >= late, len(call.tools), blocks, -abs(len(call.messages) - usual), at

    return max(range(len(calls)), key=merit)

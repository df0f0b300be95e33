"""Everything that is shown before a run is sent: the host, the calls, the changes and the most it can cost."""

import math
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from urllib.parse import urlsplit

from workbench.cache.prepare import prepare
from workbench.cache.prompt import Prompt
from workbench.cache.simulator import Simulator
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.figures import dollars, plural
from workbench.core.request import Request
from workbench.core.rules import Matching
from workbench.core.run import Options, Run, Step
from workbench.core.tree import place
from workbench.core.usage import Usage
from workbench.dialects.split import split
from workbench.probe import gemini_caches
from workbench.probe.ceiling import ceiling, side_effects, why_unknown
from workbench.probe.changes import cannot_start_cold, diagnostics_path, drafted
from workbench.probe.guard import proxy_for
from workbench.probe.plans import check_seconds
from workbench.probe.wording import cap_text

_PAUSE_FOR_UNITS = 10
_PAUSE_FOR_BEST_EFFORT = 2


@dataclass(frozen=True)
class Quote:
    """Good for one run: its run token is not fresh a second time."""

    run: Run
    """With no results yet."""
    endpoint: Endpoint
    prompts: tuple[Prompt, ...]
    """With the probe's changes, the run token aside."""
    outgoing: tuple[Prompt, ...]
    """With the run token."""
    waits: tuple[float, ...]
    cache: gemini_caches.Draft | None
    """The explicit cache that the run makes, uses and deletes."""
    most_cost: float | None
    warnings: tuple[str, ...]

    @property
    def starts_cold(self) -> bool:
        return self.outgoing is not self.prompts

    @property
    def cache_seconds(self) -> float:
        return _cache_seconds(self.waits, self.run.options)

    @property
    def over_cap(self) -> str | None:
        cap = self.run.options.cap
        if self.most_cost is None or self.most_cost <= cap:
            return None
        return f"This run could cost {dollars(self.most_cost)}, and the cap is {cap_text(cap)}"

    def predicted(self) -> list[Usage]:
        """For the plan as it stands. During the run, each reply corrects the predictions after it."""
        if self.cache:
            return [Usage(prompt.tokens, self.cache.tokens, 0) for prompt in self.outgoing]
        simulator, times = Simulator(), accumulate(self.waits)
        return [simulator.send(prompt, time).usage for prompt, time in zip(self.outgoing, times, strict=True)]

    def lines(self) -> list[str]:
        endpoint, cap = self.endpoint, cap_text(self.run.options.cap)
        lines = [f"{plural(len(self.prompts), 'call')} to {endpoint.host}"]
        if proxy := proxy_for(endpoint):
            lines[0] += f", tunnelled through the proxy {urlsplit(proxy).hostname}"
        if endpoint.simulated:
            lines.append("Free, offline and simulated")
        elif self.most_cost is None:
            lines.append(f"The cost is unknown, so the cap of {cap} cannot be kept")
        elif self.over_cap:
            lines.append(f"At most {dollars(self.most_cost)}")
        else:
            basis = " at list prices" if endpoint.remote and endpoint.provider is None else ""
            lines.append(f"At most {dollars(self.most_cost)}{basis}, under a cap of {cap}")
        if self.run.changes:
            lines.append(f"Changed for the probe: {', '.join(self.run.changes)}")
        return lines


def quote(title: str, plan: str, steps: Sequence[Step], endpoint: Endpoint, options: Options) -> Quote:
    """Sends nothing and reads no key."""
    _check(options)
    warnings, token = [], None
    if options.start_cold:
        if reason := next(filter(None, [cannot_start_cold(step.request) for step in steps]), None):
            warnings.append(f"This run cannot start cold: {reason}.")
        else:
            token = secrets.token_hex(6)
    drafts = [drafted(step, endpoint, options, token) for step in steps]
    outgoing = _prepared([draft.request for draft in drafts])
    prompts = _prepared([drafted(step, endpoint, options, None).request for step in steps]) if token else outgoing
    changes = [change for draft in drafts for change in draft.changes]
    if options.diagnose and (path := diagnostics_path(outgoing[0], endpoint)):
        changes.append(f"{place(path)} for the provider's diagnosis")
    pause = options.pause if options.pause is not None else _usual_pause(outgoing[0], endpoint)
    waits = (0, *[max(step.wait, pause) for step in steps[1:]])
    now = datetime.now(UTC)
    most_cost = _most_cost(outgoing, endpoint, now, now + timedelta(seconds=sum(waits)))
    cache = gemini_caches.draft_cache([prompt.outline for prompt in outgoing]) if options.explicit_cache else None
    if cache:
        changes.append(f"{cache.summary} and is deleted afterwards")
        keeping = 0 if endpoint.simulated else cache.most_cost(_cache_seconds(waits, options))
        most_cost = None if most_cost is None or keeping is None else most_cost + keeping
    run = Run(title, plan, endpoint.name, endpoint.host, endpoint.simulated, now, tuple(steps), options)
    return Quote(
        replace(run, changes=tuple(dict.fromkeys(changes))),
        endpoint,
        prompts,
        outgoing,
        waits,
        cache,
        most_cost,
        tuple(dict.fromkeys([*warnings, *_warnings(outgoing, endpoint)])),
    )


def _check(options: Options) -> None:
    if not math.isfinite(options.cap) or options.cap < 0:
        raise WorkbenchError("the spending cap should be a number of dollars, zero or more")
    check_seconds(options.pause or 0, "the pause")
    check_seconds(options.timeout, "the time-out")
    if not options.timeout:
        raise WorkbenchError("the time-out should be above zero")


def _cache_seconds(waits: Sequence[float], options: Options) -> float:
    """Enough for the slowest run, and no more, in case it cannot be deleted."""
    return max(60, sum(waits) + len(waits) * options.timeout)


def _prepared(requests: Sequence[Request]) -> tuple[Prompt, ...]:
    prompts: list[Prompt] = []
    for request in requests:
        alike = prompts and prompts[-1].request.dialect is request.dialect
        prompts.append(prepare(split(request, prompts[-1].outline.known if alike else None)))
    return tuple(prompts)


def _usual_pause(prompt: Prompt, endpoint: Endpoint) -> float:
    """An entry at a breakpoint can be read as soon as its reply begins. Other caches fill in the background."""
    if not endpoint.remote:
        return 0
    if prompt.rules.matching is Matching.UNITS:
        return _PAUSE_FOR_UNITS
    return _PAUSE_FOR_BEST_EFFORT if prompt.rules.matching is Matching.PREFIX else 0


def _most_cost(prompts: Sequence[Prompt], endpoint: Endpoint, start: datetime, end: datetime) -> float | None:
    """Some prices depend on the hour, so both ends of the run are priced."""
    total = 0.0
    for prompt in prompts:
        first, last = ceiling(prompt, endpoint, start), ceiling(prompt, endpoint, end)
        if first is None or last is None:
            return None
        total += max(first, last)
    return total


def _warnings(prompts: Sequence[Prompt], endpoint: Endpoint) -> Iterator[str]:
    for number, prompt in enumerate(prompts, 1):
        if prompt.rejections:
            yield f"Call {number} is likely to be refused. {prompt.rejections[0].message}."
        if not endpoint.simulated:
            yield from side_effects(prompt)
            if prompt.rules.provider == "xai":
                yield "xAI counts reasoning apart from the reply, so the output limit may not bound its cost."
            if reason := why_unknown(prompt, endpoint):
                yield reason

"""A quote is shown before a run is sent. It has the host, the calls, the changes and the most that they can cost."""

import math
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from urllib.parse import urlsplit

from workbench.cache.estimator import Estimator
from workbench.cache.prompt import Prompt
from workbench.cache.simulator import Simulator
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.figures import dollars, plural, sentence
from workbench.core.layout import Layout
from workbench.core.request import Request
from workbench.core.run import ProbeOptions, ProbeStep, Run
from workbench.core.tree import place
from workbench.core.usage import Usage
from workbench.dialects.secrets import holds_secret, placeholders_in
from workbench.dialects.split import split
from workbench.probe.endpoints.credentials import Credentials
from workbench.probe.gemini_caches.draft import CacheDraft, draft_cache
from workbench.probe.planning.changes import cannot_start_cold, diagnostics_path, drafted
from workbench.probe.planning.plans import Plan, check_seconds, plan_steps
from workbench.probe.planning.worst_cost import other_model, why_unknown, worst_cost
from workbench.probe.sending.guard import proxy_for
from workbench.report.probe import cap_text, changes_sentence
from workbench.report.sentences import words

_MOST_ASSUMPTIONS = 3


@dataclass(frozen=True)
class Quote:
    """A quote is good for one run, because its run token is not fresh a second time."""

    run: Run
    """The run has no results yet."""
    endpoint: Endpoint
    prompts: tuple[Prompt, ...]
    """The prompts have all the probe's changes except the run token."""
    outgoing: tuple[Prompt, ...]
    """What goes out has the run token too, if there is one."""
    waits: tuple[float, ...]
    cache: CacheDraft | None
    """The run makes, uses and deletes this explicit cache."""
    priced: float
    """The cap applies to the worst case of all that can be priced, even if the rest is unknown."""
    bounded: bool
    warnings: tuple[str, ...]

    @property
    def estimator(self) -> Estimator:
        return self.prompts[0].estimator

    @property
    def most_cost(self) -> float | None:
        return self.priced if self.bounded else None

    @property
    def starts_cold(self) -> bool:
        return self.outgoing is not self.prompts

    @property
    def cache_seconds(self) -> float:
        return _cache_seconds(self.waits, self.run.options)

    @property
    def over_cap(self) -> str | None:
        cap = self.run.options.cap
        if self.priced <= cap:
            return None
        cost = dollars(self.priced) if self.bounded else f"{dollars(self.priced)} or more"
        return f"This run could cost {cost} at {self.endpoint.host}, and the cap is {cap_text(cap)}"

    def needs_acceptance(self, credentials: Credentials) -> bool:
        """Says whether the user must accept an unknown cost, beyond agreeing to send."""
        # A gateway can take its key from the body too.
        gets_key = credentials.has_key or any(holds_secret(prompt.request) for prompt in self.outgoing)
        return not self.bounded and self.endpoint.may_bill(gets_key)

    def predicted(self) -> list[Usage]:
        """Predicts the plan as it stands. During the run, each reply corrects the predictions after it."""
        if self.cache:
            return [Usage(prompt.tokens, self.cache.tokens, 0) for prompt in self.outgoing]
        simulator, times = Simulator(), accumulate(self.waits)
        return [simulator.send(prompt, time).usage for prompt, time in zip(self.outgoing, times, strict=True)]

    def summary(self) -> tuple[str, str]:
        """Returns a line about the calls and their host, and a line about the most that they can cost."""
        where = f"{plural(len(self.prompts), 'call')} to {self.endpoint.host}"
        if proxy := proxy_for(self.endpoint):
            where += f", tunnelled through the proxy {urlsplit(proxy).hostname}"
        return where, self._cost_line()

    def details(self) -> Iterator[str]:
        if assumed := list(dict.fromkeys(each for step in self.run.steps for each in step.assumed)):
            more = (
                [f"It makes {plural(len(assumed) - _MOST_ASSUMPTIONS, 'more assumption')}."]
                if len(assumed) > _MOST_ASSUMPTIONS
                else []
            )
            yield " ".join(["The probe assumes this about your program.", *assumed[:_MOST_ASSUMPTIONS], *more])
        if self.run.changes:
            yield changes_sentence(self.run.changes)

    def lines(self) -> list[str]:
        return [*self.summary(), *self.details()]

    def _cost_line(self) -> str:
        endpoint, cap = self.endpoint, cap_text(self.run.options.cap)
        if endpoint.simulated:
            return "Free, offline and simulated"
        if not self.bounded:
            return f"The cost is unknown, so the cap of {cap} cannot be kept"
        basis = " at list prices" if endpoint.provider is None and endpoint.may_bill(bool(endpoint.key_env)) else ""
        return f"At most {dollars(self.priced)}{basis}" + ("" if self.over_cap else f", under a cap of {cap}")


def quote(
    estimator: Estimator, title: str, plan: str, steps: Sequence[ProbeStep], endpoint: Endpoint, options: ProbeOptions
) -> Quote:
    """Prices a run. It sends nothing and reads no key."""
    _check(options)
    missing = [secret for step in steps for secret in placeholders_in(step.request.body)]
    if missing and not endpoint.simulated:
        raise WorkbenchError(
            f"the secret at {place(missing[0])} was not saved, so this cannot be sent: probe the request itself"
        )
    token, warnings = _run_token(estimator, steps) if options.start_cold else (None, [])
    drafts = [drafted(estimator, step, endpoint, options, token) for step in steps]
    outgoing = _prepared(estimator, [draft.request for draft in drafts])
    prompts = outgoing
    if token:
        prompts = _prepared(estimator, [drafted(estimator, step, endpoint, options, None).request for step in steps])
    changes = [change for draft in drafts for change in draft.changes]
    if options.diagnose and (path := diagnostics_path(outgoing[0], endpoint)):
        changes.append(f"{place(path)} for the provider's diagnosis")
    # An entry at a breakpoint can be read as soon as its reply begins. Other caches fill in the background.
    usual_pause = outgoing[0].policy.seconds_to_store if endpoint.remote else 0
    pause = usual_pause if options.pause is None else options.pause
    waits = (0, *[max(step.wait, pause) for step in steps[1:]])
    now = datetime.now(UTC)
    # Some prices depend on the hour, so both ends of the run are priced.
    ends = (now, now + timedelta(seconds=sum(waits)))
    priced = sum(max(worst_cost(prompt, endpoint, time) for time in ends) for prompt in outgoing)
    bounded = endpoint.simulated or not any(why_unknown(prompt, endpoint) for prompt in outgoing)
    cache = None
    if options.explicit_cache:
        cache = draft_cache(estimator, [prompt.outline for prompt in outgoing])
        changes.append(f"one more step ({cache.summary} and is deleted afterwards)")
        keeping = 0 if endpoint.simulated else cache.most_cost(_cache_seconds(waits, options))
        priced, bounded = priced + (keeping or 0), bounded and keeping is not None
    run = Run(title, plan, endpoint.name, endpoint.host, endpoint.simulated, now, tuple(steps), options)
    run = replace(run, changes=tuple(dict.fromkeys(changes)))
    warnings += _warnings(outgoing, endpoint)
    return Quote(run, endpoint, prompts, outgoing, waits, cache, priced, bounded, tuple(dict.fromkeys(warnings)))


def _check(options: ProbeOptions) -> None:
    if not math.isfinite(options.cap) or options.cap < 0:
        raise WorkbenchError("the spending cap should be a number of dollars, zero or more")
    check_seconds(options.pause or 0, "the pause")
    check_seconds(options.timeout, "the time-out")
    if not options.timeout:
        raise WorkbenchError("the time-out should be above zero")


def _run_token(estimator: Estimator, steps: Sequence[ProbeStep]) -> tuple[str | None, list[str]]:
    """Returns a fresh token, or the warning that says why there is none."""
    if reason := next(filter(None, [cannot_start_cold(estimator, step.request) for step in steps]), None):
        return None, [f"This run may read what earlier calls cached: {reason}."]
    return secrets.token_hex(6), []


def _cache_seconds(waits: Sequence[float], options: ProbeOptions) -> float:
    """Returns a lifetime that covers the slowest run and no more, in case the cache cannot be deleted."""
    return max(60, sum(waits) + len(waits) * options.timeout)


def _prepared(estimator: Estimator, requests: Sequence[Request]) -> tuple[Prompt, ...]:
    prompts: list[Prompt] = []
    for request in requests:
        alike = prompts and prompts[-1].request.dialect is request.dialect
        prompts.append(estimator.prepare(split(request, prompts[-1].outline.known if alike else None)))
    return tuple(prompts)


def _warnings(prompts: Sequence[Prompt], endpoint: Endpoint) -> Iterator[str]:
    for number, prompt in enumerate(prompts, 1):
        if prompt.rejections:
            yield f"Call {number} is likely to be refused. {sentence(words(prompt.rejections[0].reason))}"
        if not endpoint.simulated:
            if prompt.request.body.get("conversation"):
                yield "Each call will be added to the stored conversation that the request names."
            yield from filter(None, (other_model(prompt), why_unknown(prompt, endpoint)))


@dataclass(frozen=True)
class ProbeChoice:
    estimator: Estimator
    title: str
    plan: Plan
    a: Layout
    b: Layout | None
    endpoint: Endpoint
    options: ProbeOptions
    wait: float | None = None
    sample: str | None = None

    def quote(self) -> Quote:
        steps = plan_steps(self.estimator, self.plan, self.a, self.b, self.endpoint, self.sample, self.wait)
        label = self.plan.label_for(pair=self.b is not None)
        return quote(self.estimator, self.title, label, steps, self.endpoint, self.options)


def quote_again(estimator: Estimator, run: Run, endpoint: Endpoint, cap: float) -> Quote:
    """Quotes an earlier run's requests and options, with a fresh run token and today's cap."""
    return quote(estimator, run.title, run.plan, run.steps, endpoint, replace(run.options, cap=cap))

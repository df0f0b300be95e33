"""Sends a quoted run, call by call: nothing is retried, and the cap is checked before each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from msgspec import structs

from workbench.cache.calibration import Calibration
from workbench.cache.estimator import Estimator
from workbench.cache.prices import Cost, token_cost
from workbench.cache.prompt import Prompt
from workbench.core.call import Call
from workbench.core.errors import WorkbenchError
from workbench.core.figures import dollars
from workbench.core.request import Request
from workbench.core.run import Run, StepResult
from workbench.core.usage import Usage
from workbench.dialects.registry import api_of
from workbench.dialects.reply import Reply
from workbench.dialects.secrets import public_request
from workbench.files.json_text import compact_json
from workbench.layout.fingerprints import fingerprints
from workbench.probe.endpoints.credentials import Credentials
from workbench.probe.gemini_caches import temporary_cache
from workbench.probe.planning.changes import diagnostics_path, with_diagnostics
from workbench.probe.planning.quote import Quote
from workbench.probe.planning.worst_cost import tools_of, worst_cost, wrongly_free
from workbench.probe.sandbox import REQUEST_ID_PREFIX
from workbench.probe.sending.cancellation import Cancellation, ProbeCancelled
from workbench.probe.sending.connection import Connection
from workbench.probe.sending.exchange import CallAttempt
from workbench.probe.sending.failures import CallFailure
from workbench.report.probe import cap_text
from workbench.report.probe_verdict import CallVerdict, judge
from workbench.traffic import CallReport, Replay

_NO_WHOLE_REPLY = 599


def send(
    quote: Quote,
    credentials: Credentials,
    stop: Cancellation | None = None,
    progress: Callable[[Run], object] | None = None,
    before_call: Callable[[Run], object] | None = None,
) -> Run:
    """Sends a run, which the user must have seen quoted and agreed to. `progress` gets the run after every call.

    `before_call` gets the run as it must be remembered should the process die: with the next call sent and unanswered.
    Whatever ends the run early, the finished calls are returned, with the reason in `Run.stopped`.
    """
    if quote.over_cap:
        raise WorkbenchError(f"{quote.over_cap}. Nothing was sent.")
    sender = _StepSender(
        quote, Connection(quote.estimator, quote.endpoint, credentials, stop, quote.run.options.timeout)
    )
    try:
        with sender.explicit_cache():
            for index in range(len(quote.prompts)):
                sender.send(index, before_call)
                if progress:
                    progress(sender.run)
    except WorkbenchError as error:
        return replace(sender.run, stopped=str(error))
    except KeyboardInterrupt:
        return replace(sender.with_every_call_sent(), stopped=str(ProbeCancelled()))
    return sender.run


def correct_estimates(estimator: Estimator, quote: Quote, run: Run) -> Estimator:
    """Returns an estimator that follows the counts that the provider measured."""
    if not quote.endpoint.counts_as_provider:
        return estimator
    for prompt, outgoing, result in zip(quote.prompts, quote.outgoing, run.results, strict=False):
        measured = result.observed.input if result.observed and not result.error else None
        foreign = prompt.held or prompt.unknown_state or tools_of(prompt)
        if measured and not foreign:
            calibration = Calibration.between(outgoing.tokens, measured).to_measured(prompt.tokens)
            estimator = estimator.calibrated(prompt, calibration)
    return estimator


class _StepSender:
    def __init__(self, quote: Quote, connection: Connection) -> None:
        self._quote, self._connection = quote, connection
        self._replay, self._replay_without_token = Replay(quote.estimator), Replay(quote.estimator)
        self._spent = 0.0
        self._scale = self._margin = 1.0
        self._outgoing = [prompt.request for prompt in quote.outgoing]
        self._predicted = quote.predicted()
        self.run = self._latest = replace(quote.run, time=self._now())

    @contextmanager
    def explicit_cache(self) -> Iterator[None]:
        draft, seconds = self._quote.cache, self._quote.cache_seconds
        if draft is None:
            yield
            return
        with temporary_cache(self._connection, draft, seconds) as cache:
            self._outgoing = [draft.using(prompt.outline, cache) for prompt in self._quote.outgoing]
            self.run = replace(self.run, other_cost=draft.cost(cache, seconds))
            self._spent += self.run.other_cost or 0
            try:
                yield
            finally:
                held = (self._now() - self.run.time).total_seconds()
                self.run = replace(self.run, other_cost=draft.cost(cache, held))

    def send(self, index: int, before_call: Callable[[Run], object] | None) -> None:
        self._wait(self._quote.waits[index])
        prompt = self._quote.outgoing[index]
        most = self._within_cap(index, prompt)
        request, time, attempt = self._with_diagnostics(index, prompt), self._now(), CallAttempt()
        self._connection.sent = None
        self._latest = self._unanswered(index, request, time)
        if before_call and not self._quote.endpoint.simulated:
            before_call(self._latest)
        try:
            attempt.send(self._connection, request)
        except (WorkbenchError, KeyboardInterrupt) as error:
            if self._connection.sent is not None:
                failure = error if isinstance(error, WorkbenchError) else ProbeCancelled()
                self._record(index, request, time, attempt, failure)
            raise
        result = self._record(index, request, time, attempt, None)
        self._spent += most if result.cost is None else result.cost
        if result.observed:
            self._scale = max(self._scale, Calibration.between(prompt.tokens, result.observed.input).factor)
        # A gateway's margin, or a fee, that one reply has shown is expected of the later calls too.
        listed = token_cost(result.observed or Usage(), prompt.rules, request, time)
        if result.cost and listed and listed.total:
            self._margin = max(self._margin, result.cost / listed.total)

    def with_every_call_sent(self) -> Run:
        """Returns the run with any call that was interrupted between its reply and its result."""
        missing = self._connection.sent is not None and len(self.run.results) < len(self._latest.results)
        return replace(self.run, results=self._latest.results) if missing else self.run

    def _unanswered(self, index: int, request: Request, time: datetime) -> Run:
        headline = f"Call {index + 1} has no reply on record."
        result = StepResult(
            request,
            compact_json(api_of(request.dialect).probe_body(request)),
            time,
            self._predicted[index],
            error=headline,
            headline=headline,
            explanation="It was sent, so it may have been billed.",
        )
        return replace(self.run, results=(*self.run.results, result), stopped=headline)

    def _now(self) -> datetime:
        sandbox = self._connection.sandbox
        return sandbox.now() if sandbox else datetime.now(UTC)

    def _wait(self, seconds: float) -> None:
        if sandbox := self._connection.sandbox:
            sandbox.skip(seconds)
        self._connection.stop.wait(0 if sandbox else seconds)

    def _within_cap(self, index: int, prompt: Prompt) -> float:
        most = self._margin * worst_cost(prompt, self._quote.endpoint, self._now(), self._scale)
        cap = self.run.options.cap
        if not self._quote.endpoint.simulated and self._spent + most > cap:
            raise WorkbenchError(
                f"Stopped before call {index + 1}: {dollars(self._spent)} is spent, that call could cost "
                f"{dollars(most)}, and the cap is {cap_text(cap)}."
            )
        return most

    def _with_diagnostics(self, index: int, prompt: Prompt) -> Request:
        path = diagnostics_path(prompt, self._quote.endpoint) if self.run.options.diagnose else None
        if path is None:
            return self._outgoing[index]
        earlier = self.run.steps[index].against
        earlier_id = None if earlier is None else self.run.results[earlier].response_id
        return with_diagnostics(self._outgoing[index], path, earlier_id)

    def _report(self, index: int, call: Call) -> CallReport:
        """A break is placed in the user's own request, where the run token has shifted no byte."""
        report = self._replay.add(replace(call, request=call.request and public_request(call.request)))
        if not self._quote.starts_cold:
            return report
        own = self._replay_without_token.add(replace(call, request=public_request(self._quote.prompts[index].request)))
        is_placed = report.diagnosis and report.diagnosis.pointer and own.diagnosis
        return structs.replace(report, diagnosis=own.diagnosis) if is_placed else report

    def _record(
        self, index: int, request: Request, time: datetime, attempt: CallAttempt, error: WorkbenchError | None
    ) -> StepResult:
        reply, step = attempt.reply or Reply(), self.run.steps[index]
        # The sandbox also answers from behind a URL, through `workbench capture --sandbox`.
        if (attempt.request_id or "").startswith(REQUEST_ID_PREFIX):
            self.run = replace(self.run, simulated=True)
        status = _NO_WHOLE_REPLY if error else attempt.status
        report = self._report(index, Call(request, reply.usage, time, status, first_token=attempt.first_token))
        name = f"Call {index + 1}"
        if isinstance(error, ProbeCancelled):
            verdict = CallVerdict(None, f"{name} was cancelled.", "It had been sent, so it may still be billed.")
        elif error:
            verdict = CallVerdict(report.cause, f"{name} failed.", str(error))
        else:
            verdict = judge(report, step, reply.diagnostics, self._quote.starts_cold)
        cost = None if wrongly_free(self._quote.outgoing[index], self._quote.endpoint) else report.measured_cost
        found = report.diagnosis if verdict.cause is report.cause else None
        result = StepResult(
            request=request,
            sent=self._connection.sent or b"",
            time=time,
            predicted=self._predicted[index] if error else report.predicted or Usage(),
            observed=reply.usage,
            status=attempt.status,
            error=str(error or ""),
            cost=_cost(cost, reply.usage, error),
            cost_without_cache=cost.without_cache + cost.output if cost else None,
            first_token=attempt.first_token,
            expires=datetime.fromtimestamp(report.expires, UTC) if report.expires else None,
            cause=verdict.cause,
            pointer=found.pointer if found else None,
            offset=found.offset if found else None,
            lost_tokens=found.lost_tokens if found else None,
            lost_cost=found.lost_cost if found else None,
            headline=verdict.headline,
            explanation=verdict.explanation,
            diagnosis=verdict.diagnosis,
            text=self._connection.credentials.redact(reply.text),
            request_id=attempt.request_id,
            response_id=reply.id,
            limits=attempt.limits or {},
            fingerprints={each.label: each.value for each in fingerprints(self._quote.prompts[index])},
        )
        self.run = replace(self.run, results=(*self.run.results, result))
        return result


def _cost(cost: Cost | None, usage: Usage | None, error: WorkbenchError | None) -> float | None:
    """A refusal is free. A call that broke off may have been billed, for more than it had reported."""
    if error is None:
        return cost.total if cost else usage.bill if usage else None
    return 0 if isinstance(error, CallFailure) and not error.billable else None

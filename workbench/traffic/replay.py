"""Runs calls through the simulator, and says of each what it cost and why it missed."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count

from msgspec.structs import replace

from workbench.cache.estimator import Estimator
from workbench.cache.prices import cost_of, price_for, token_cost
from workbench.cache.prompt import Prompt
from workbench.cache.simulator import Simulator
from workbench.core.block import Outline
from workbench.core.call import Call
from workbench.core.errors import WorkbenchError
from workbench.core.rules import Rules
from workbench.core.tree import get
from workbench.core.usage import Usage
from workbench.diagnose import Diagnosis
from workbench.diagnose.loss import Bill
from workbench.diagnose.miss import CachedCall, EarlierCall, SentCall, break_between, proven_intact, refused
from workbench.inference.families import Family
from workbench.traffic import by_usage
from workbench.traffic.call_report import CallReport
from workbench.traffic.context import NO_CONTEXT, CallContext, LogEntry
from workbench.traffic.own_prompts import OwnPrompts
from workbench.traffic.pasted_history import RecentConversations
from workbench.traffic.predecessors import Outlines, Predecessor, PredecessorIndex
from workbench.traffic.purposes import Purposes
from workbench.traffic.sessions import session_of

# A prompt is as large as its conversation is long, so only those that the next calls may need are kept.
_PROMPTS_KEPT = 16
_PREVIOUS_REPLY = (("previous_response_id",), ("thread", "previous_message_id"))


class Replay:
    """It starts with a cold cache. Add calls in the order of their start."""

    def __init__(self, estimator: Estimator, tick: Callable[[], None] = lambda: None) -> None:
        """`tick` is called often while `reports` works, and cancels by raising."""
        self._tick = tick
        self._estimator, self._simulator, self._outlines = estimator, Simulator(), Outlines()
        self._predecessors = defaultdict[str, PredecessorIndex](lambda: PredecessorIndex(self._outlines))
        self._own_prompts = defaultdict[str, OwnPrompts](lambda: OwnPrompts(self._earlier))
        self._recent = defaultdict[str, RecentConversations](RecentConversations)
        self._purposes = Purposes(self._outlines)
        self._by_reply: dict[str, int] = {}
        self._reports: dict[int, CallReport] = {}
        self._cached: dict[int, CachedCall] = {}
        self._prompts: OrderedDict[int, Prompt] = OrderedDict()
        self._latest_by_name: dict[Hashable, CallReport] = {}
        self._conversations = count(1)
        self._seconds = 0.0

    def add(
        self, call: Call, context: CallContext = NO_CONTEXT, index: int | None = None, seconds: float | None = None
    ) -> CallReport:
        """For a log that is out of order, `index` is the call's place in it, and `seconds` is its start."""
        if seconds is not None:
            self._seconds = seconds
        elif call.time:
            self._seconds = call.time.timestamp()
        estimator, index = self._estimator, len(self._reports) if index is None else index
        rules = (
            estimator.rules_for(call.request) if call.request else estimator.rules_of(call.provider, call.model, None)
        )
        session = context.session or session_of(call.request)
        # Should the rest fail, later calls can still refer to this one.
        report = self._reports[index] = CallReport(
            index, call, context, self._seconds, rules, rules, purpose=context.purpose, session=session
        )
        prompt = None
        if call.request and not context.batch and not (context.rebuilt and call.observed):
            try:
                outline = self._outlines.of(call.request)
                prompt = estimator.prepare(outline, similar=self._latest_like(outline))
                rules = prompt.rules
            except WorkbenchError as error:
                report = replace(report, unreadable=str(error))
        if call.request:
            report = replace(report, rules=rules, billed_by=self._billed_by(call, rules))
        report = self._reports[index] = _priced(self._by_request(report, prompt) if prompt else self._by_usage(report))
        if context.conversation and call.observed and not call.failed:
            self._latest_by_name[call.scope, context.conversation] = report
        return report

    def reports(self) -> list[CallReport]:
        """Returns them in the log's order, with the causes that later calls have put in another light."""
        reports = dict(sorted(self._reports.items()))
        families: dict[int, Family] = {}
        for scope in self._own_prompts.values():
            families |= (own := scope.families(self._tick))
            reports.update((each.index, each) for each in scope.reconsidered(self._reports, own, self._tick))
        reports.update({each.index: each for each in self._purposes.reconsidered(reports, families)})
        return list(reports.values())

    def _latest_like(self, outline: Outline) -> Prompt | None:
        """Returns the latest prompt with the same middle message, which is probably of the same conversation."""
        middle = len(outline.groups) // 2
        wanted = outline.groups[middle] if outline.groups else None
        alike = (each for each in reversed(self._prompts.values()) if len(each.outline.groups) > middle)
        return next((each for each in alike if each.outline.groups[middle] is wanted), None)

    def _billed_by(self, call: Call, asked: Rules) -> Rules:
        """Routers, and aliases of retired models, are billed as the model that answered."""
        if call.request is None or call.model in (None, asked.model_id):
            return asked
        answered = self._estimator.rules_of(asked.provider, call.model, call.request.dialect, call.request.url)
        return answered if answered.model != asked.model and price_for(answered) else asked

    def _by_request(self, report: CallReport, prompt: Prompt) -> CallReport:
        call, index, own_prompts = report.call, report.index, self._own_prompts[report.call.scope]
        if call.failed:
            return replace(report, predicted=Usage(prompt.tokens, 0, 0), diagnosis=refused(prompt))
        outcome = self._simulator.send(prompt, report.seconds, call.scope, call.observed)
        seen, before = self._predecessors[call.scope].add(outcome, index, report.seconds, call.time is not None)
        bill = Bill(call.observed or outcome.usage, report.billed_by, call.request, call.time)
        sent = SentCall(
            index, call, report.seconds, outcome, bill, before and self._earlier(before), report.context.compacted
        )
        found = sent.diagnose()
        continued = self._reports[before.seen.index] if before and before.continues else None
        related = continued or (found.lost_tokens if found else outcome.usage.read)
        earlier = before.seen.index if before and related else None
        conversation = self._continued_on_server(prompt) or (continued and continued.conversation)
        conversation, recent = conversation or next(self._conversations), self._recent[call.scope]
        pasted = recent.pasted_in(prompt, report.seconds) if seen.opens else None
        loss = pasted and sent.pasting(*pasted)
        # Another cause may count much the same tokens, but only this one names the remedy.
        if pasted and loss and 2 * (loss.lost_tokens or 0) > ((found and found.lost_tokens) or 0):
            found, earlier = loss, pasted.source.number
        if not seen.opens:
            recent.add(conversation, sent.cached, prompt)
        if call.response_id:
            self._by_reply[call.response_id] = conversation
        own_prompts.add(sent, seen, before, found)
        self._purposes.add(seen, prompt.outline, before, conversation, pasted is not None)
        self._cached[index], self._prompts[index] = sent.cached, prompt
        if len(self._prompts) > _PROMPTS_KEPT:
            self._prompts.popitem(last=False)
        return replace(
            report,
            predicted=outcome.usage,
            diagnosis=found,
            earlier=earlier,
            conversation=conversation,
            expires=outcome.expires,
            doubts=outcome.doubts,
        )

    def _continued_on_server(self, prompt: Prompt) -> int | None:
        """Returns the conversation of the reply that a request names in place of its history."""
        named = (get(prompt.request.body, path) for path in _PREVIOUS_REPLY if prompt.unknown_state)
        return next((self._by_reply.get(each) for each in named if isinstance(each, str)), None)

    def _earlier(self, before: Predecessor) -> EarlierCall:
        report = self._reports[before.seen.index]
        cached = self._cached.get(report.index) or CachedCall(report.index, report.call, report.seconds)
        return EarlierCall(cached, partial(self._prompt, report), before.shared, before.continues, before.alike)

    def _by_usage(self, report: CallReport) -> CallReport:
        call, context = report.call, report.context
        if not context.conversation or context.covers > 1 or call.failed or call.observed is None:
            return report
        before = self._latest_by_name.get((call.scope, context.conversation))
        before_that = self._reports[before.earlier] if before and before.earlier is not None else None
        return replace(
            report,
            diagnosis=by_usage.diagnose(report, before, before_that, partial(self._rebuilt_break, before, report)),
            earlier=before.index if before else None,
            conversation=before.conversation if before else next(self._conversations),
            expires=by_usage.expiry_of(report, before),
        )

    def _rebuilt_break(self, before: CallReport | None, report: CallReport) -> Diagnosis | None:
        if before and all(each.call.request and each.context.rebuilt for each in (before, report)):
            # A request that cannot be read explains nothing, and must not end the replay of the log.
            with suppress(WorkbenchError):
                prompt, usage = self._prompt(report), report.observed or Usage()
                # What a rebuilt request lacks, such as its tools, is taken to stand ahead of all that it has.
                read = (usage.read or 0) - max(0, (usage.input or 0) - prompt.tokens)
                return break_between(self._prompt(before), prompt, before.index, proven_intact(prompt, read))
        return None

    def _prompt(self, report: CallReport) -> Prompt:
        assert report.call.request
        return self._prompts.get(report.index) or self._estimator.prepare(self._outlines.of(report.call.request))


def replay_log(
    estimator: Estimator, entries: Sequence[LogEntry], progress: Callable[[float], None] | None = None
) -> Replay:
    """Sends the calls in the order of time. `progress` is told the share that is done, and cancels by raising."""
    replay, starts = Replay(estimator, lambda: progress(1) if progress else None), _starts(entries)
    for done, index in enumerate(sorted(range(len(entries)), key=starts.__getitem__)):
        replay.add(*entries[index], index=index, seconds=starts[index])
        if progress:
            progress(done / len(entries))
    return replay


def _starts(entries: Sequence[LogEntry]) -> list[float]:
    """A call with no time follows the one above it in its scope at once, or comes just ahead of the first with one."""
    stamps = [(call.scope, call.time.timestamp() if call.time else None) for call, _ in entries]
    clocks = {scope: stamp for scope, stamp in reversed(stamps) if stamp is not None}
    starts: list[float] = []
    for scope, stamp in stamps:
        if stamp is not None:
            clocks[scope] = stamp
        starts.append(clocks.get(scope, starts[-1] if starts else min(clocks.values(), default=0)))
    return starts


def _priced(report: CallReport) -> CallReport:
    if (usage := report.usage) is None:
        return report
    arguments = usage, report.billed_by, report.call.request, report.call.time
    whole = cost_of(*arguments)
    cost = whole or token_cost(*arguments)
    return replace(report, cost=cost, unknown_fee=cost is not whole)

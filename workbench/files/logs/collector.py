"""The readers of all formats put their calls in one collector, so that none is counted twice."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from workbench.cache.estimator import Estimator
from workbench.cache.providers import is_remote, may_be_open_model
from workbench.core.call import Call
from workbench.core.errors import WorkbenchError
from workbench.core.request import Dialect, Request, model_in_url
from workbench.core.rules import UNKNOWN_HOST
from workbench.core.tree import Json, JsonObject
from workbench.core.usage import Usage
from workbench.dialects.base import describe
from workbench.dialects.detect import detect
from workbench.dialects.registry import caching_headers
from workbench.dialects.secrets import Scrubber, without_credentials
from workbench.files.logs.interning import Interner
from workbench.files.logs.run_totals import RunTotal
from workbench.files.logs.values import damaged_count, holds_counts, names_cache_count, parsed, text_at, value_at
from workbench.files.requests import public_url
from workbench.traffic.context import NO_CONTEXT, CallContext, LogEntry

UNKNOWN_COUNTS = "it counts tokens in a form that is not known here, so the totals leave it out"


class Problem(NamedTuple):
    file: str
    line: int | None
    message: str
    left_out: bool = True
    """The totals may lack calls or tokens because of it."""

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"


class CallCollector:
    def __init__(self, estimator: Estimator, model: str | None, provider: str | None) -> None:
        """The user can give `model` and `provider` for calls that do not state them."""
        self._estimator, self._model, self._provider = estimator, model, provider
        self.file, self.line = "", 0
        """The record that is being read starts here."""
        self.log_format = ""
        self.runs: list[RunTotal] = []
        self.telling = 0
        """This many entries have had a request, a usage or a failure."""
        self.problems: list[Problem] = []
        self.interner = Interner()
        self._scrubber = Scrubber()
        self._entries: dict[Hashable, LogEntry] = {}

    @property
    def entries(self) -> list[LogEntry]:
        return list(self._entries.values())

    def report_problem(self, message: str, line: int | None = None, left_out: bool = True) -> None:
        """Tells the user of a fault at the record that is being read, or at `line`."""
        self.problems.append(Problem(self.file, line or self.line, message, left_out))

    def check_counts(self, holder: Json, usage: Usage | None) -> None:
        """Reports the counts in `holder` that are not in `usage`, which is what a reader made of them."""
        counts = (usage and usage.raw) or holder
        if name := damaged_count(counts):
            self.report_problem(f"its count {name} is not a number of tokens, so the totals leave it out")
        elif (usage is None and holds_counts(holder)) or (usage and usage.read is None and names_cache_count(counts)):
            self.report_problem(UNKNOWN_COUNTS)

    def request(
        self, body: Json, url: str = "", headers: Iterable[tuple[str, object]] = (), cached_content: Json = None
    ) -> Request | None:
        """Makes a request of only what caching depends on, so that no credential gets past here."""
        if body is None:
            return None
        body, address = parsed(body), public_url(url) if url else None
        try:
            if not isinstance(body, dict):
                raise WorkbenchError(f"the request should be a JSON object, but is {describe(body)}")
            dialect = detect(body, address, self._model).dialect
            held = without_credentials(cached_content) if isinstance(cached_content, dict) else None
            held = held and self.interner.value(held)
            shared = self._scrubber.body(self.interner.body(body))
        except WorkbenchError as error:
            self.report_problem(str(error), left_out=False)
            return None
        return Request(dialect, shared, address, caching_headers(headers), cached_content=held)

    def shared_request(self, dialect: Dialect, body: JsonObject, headers: Mapping[str, str]) -> Request:
        """Makes a request of a body whose parts the reader has interned already."""
        return Request(dialect, self._scrubber.body(body), None, caching_headers(headers.items()))

    def here(self, context: CallContext = NO_CONTEXT) -> CallContext:
        """Returns the context with the place of the record that is being read."""
        return structs.replace(context, file=self.file, line=self.line, log_format=self.log_format)

    def is_provider(self, url: str) -> bool:
        return self._estimator.provider_at(url) is not None

    def find(self, key: Hashable) -> LogEntry | None:
        return self._entries.get(key)

    def drop(self, key: Hashable) -> None:
        self._entries.pop(key, None)

    def add(self, call: Call, context: CallContext = NO_CONTEXT, url: str = "") -> None:
        """Adds a call. If it has no request, `url` can still tell its provider and its model."""
        if url and call.request is None:
            provider = self._estimator.provider_at(url) or (UNKNOWN_HOST if is_remote(url) else None)
            call = replace(call, provider=call.provider or provider, model=call.model or model_in_url(url))
        self.put(object(), call, context)

    def put(self, key: Hashable, call: Call, context: CallContext = NO_CONTEXT) -> None:
        """Adds a call, or replaces the one with this key. Some formats spread a call over several records."""
        if not context.file:
            context = self.here(context)
        if call.request and not context.session and (session := _session_in(call.request.body)):
            context = structs.replace(context, session=session)
        self.telling += bool(call.request or call.observed or call.failed or call.incomplete)
        self._entries[key] = LogEntry(self._completed(call), context)

    def add_run(self, models: Sequence[tuple[Call, int]], session: str, latest: Usage) -> None:
        """Adds the total of each model in a run, with its number of calls. Only what no file lists is counted."""
        contexts = [self.here(CallContext(session=session, covers=covers)) for _, covers in models]
        totals = [LogEntry(self._completed(call), context) for (call, _), context in zip(models, contexts, strict=True)]
        if totals:
            self.runs.append(RunTotal(totals, latest))

    def drop_file(self) -> None:
        """Drops the entries of the file that is being read, which are the last."""
        while self._entries and self._entries[next(reversed(self._entries))].context.file == self.file:
            self._entries.popitem()

    def model_named(self, name: str | None) -> str:
        """Returns one name for all the spellings of a model."""
        return self._estimator.rules_of(None, name, None).model if name else ""

    def _completed(self, call: Call) -> Call:
        """Settles the model and the provider. A reader may give "" for a name that its log lacks."""
        if call.model == "" or call.response_id == "":
            call = replace(call, model=call.model or None, response_id=call.response_id or None)
        if not (call.request or call.provider is not None or self._provider or self._model):
            return call
        provider = self._provider or self._logged_provider(call)
        if (request := call.request) is None:
            model = self._best_model(call.model, self._model) if self._model else call.model
            return (
                call
                if (model, provider) == (call.model, call.provider)
                else replace(call, model=model, provider=provider)
            )
        # A deployment's name says nothing of its rules, but the model in the reply does.
        model = self._best_model(request.model_id, self._model, call.model)
        request = replace(request, model=None if model == request.named_model else model, provider=provider)
        return replace(call, request=request)

    def _logged_provider(self, call: Call) -> str | None:
        """A name that is no provider's may be a framework's, in front of the maker of a closed model.

        With an open model and no URL it is taken for a host of its own.
        """
        name = (call.provider or "").lower()
        if not name or name in self._estimator.providers:
            return name or None
        request = call.request
        model = call.model or (request and request.model_id) or ""
        return UNKNOWN_HOST if may_be_open_model(model) and not (request and request.url) else None

    def _best_model(self, *names: str | None) -> str | None:
        """Returns the first name that the rules know, or else the first that is given."""
        given = [name for name in names if name]
        if len(set(given)) < 2:
            return next(iter(given), None)
        return next((name for name in given if self._estimator.rules_of(None, name, None).known_model), given[0])


def _session_in(body: JsonObject) -> str:
    """Claude Code names its session in each request."""
    return text_at(parsed(value_at(body, "metadata.user_id")), "session_id")

"""`workbench caches` manages Gemini's explicit caches."""

import math
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated

from workbench.cli import common, probe_common
from workbench.cli.command_signature import Argument, CommandGroup, Option
from workbench.cli.probe_common import EndpointOptions, SpendingOptions, YesOption
from workbench.cli.request_output import print_request
from workbench.cli.safe_output import print_json, print_table, say, warn
from workbench.core.durations import duration, parse_duration
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.figures import dollars
from workbench.dialects.registry import api_of
from workbench.dialects.secrets import holds_secret
from workbench.files.json_text import dump_json
from workbench.layout import firebase
from workbench.layout.firebase import Backend, ModelAddress
from workbench.probe import gemini_caches
from workbench.probe.endpoints.credentials import find_credentials
from workbench.probe.gemini_caches.cache import ExplicitCache
from workbench.probe.gemini_caches.draft import CacheDraft, draft_for
from workbench.probe.sending.connection import Connection
from workbench.report.sentences import words
from workbench.session import Session, about

command = CommandGroup(help="Create, use, extend, list and delete Gemini's explicit caches.")

NameArgument = Annotated[str, Argument(metavar="NAME", help="As `workbench caches list` gives it.")]
TtlOption = Annotated[str, Option("--ttl", metavar="TIME", help="How long from now it lasts, as in 10m or 2h.")]


@command.subcommand()
def create(
    file: common.FileArgument,
    ttl: TtlOption = "1h",
    *,
    where: EndpointOptions,
    spending: SpendingOptions,
    model: common.ModelOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Store what a request shares with its next call."""
    seconds, connection = parse_duration(ttl), _connect(where)
    title, draft = _draft(file, model, connection.endpoint)
    probe_common.note(f"For {duration(seconds)}, {draft.summary}. {draft.economics}")
    _agree(connection, draft.most_cost(seconds), spending)
    _show(gemini_caches.create(connection, draft, seconds, draft.label(title)), as_json)


@command.subcommand()
def use(
    name: NameArgument, file: common.FileArgument, where: EndpointOptions, model: common.ModelOption = None
) -> None:
    """Print the request with the cache's name in place of what the cache holds."""
    connection = _connect(where)
    _, draft = _draft(file, model, connection.endpoint)
    cache = gemini_caches.fetch(connection, name)
    if doubt := draft.check_fits(cache):
        warn(doubt)
    request = draft.using(draft.prompt.outline, cache)
    body = api_of(request.dialect).probe_body(request)
    print_request(f"{dump_json(body, indent=2)}\n".encode(), holds_secret(request))


@command.subcommand("list")
def list_caches(where: EndpointOptions, as_json: common.JsonOption = False) -> None:
    """Every cache, and what keeping it costs."""
    caches = gemini_caches.list_caches(_connect(where))
    if as_json:
        print_json({"caches": [cache.as_json() for cache in caches]})
    elif caches:
        _print(caches)
    else:
        say("There are no caches. `workbench caches create FILE` makes one.")


@command.subcommand()
def extend(
    name: NameArgument,
    ttl: TtlOption = "1h",
    *,
    where: EndpointOptions,
    spending: SpendingOptions,
    as_json: common.JsonOption = False,
) -> None:
    """Set when a cache expires. Using it never does."""
    seconds, connection = parse_duration(ttl), _connect(where)
    cache = gemini_caches.fetch(connection, name)
    probe_common.note(cache.describe_extension(seconds))
    _agree(connection, cache.storage_cost(seconds), spending)
    _show(gemini_caches.extend(connection, cache.name, seconds), as_json)


@command.subcommand()
def delete(
    name: NameArgument, where: EndpointOptions, yes: YesOption = False, as_json: common.JsonOption = False
) -> None:
    """Delete a cache, which ends its storage cost. Requests that name it then fail."""
    connection = _connect(where)
    if not yes:
        probe_common.ask(f"Delete {name} on {connection.endpoint.host}?", "nothing was deleted: add --yes")
    gemini_caches.delete(connection, name)
    if as_json:
        print_json({"deleted": name})
    else:
        say(f"Deleted {name}.")


@command.subcommand("firebase")
def check_firebase(
    name: Annotated[str, Argument(metavar="NAME", help="The cache's full name, with its location if any.")],
    request_provider: Annotated[Backend, Option(help="The backend that the app is set up with.")],
    request_model: Annotated[str, Option(metavar="ID")] = "",
    request_location: Annotated[str, Option(metavar="PLACE")] = "",
    template_provider: Annotated[Backend | None, Option()] = None,
    template_model: Annotated[str, Option(metavar="ID")] = "",
    template_location: Annotated[str, Option(metavar="PLACE")] = "",
    cache_model: Annotated[str, Option(metavar="ID")] = "",
    as_json: common.JsonOption = False,
) -> int:
    """Check offline that a cache, a Firebase AI Logic template and the app's request agree. Exits 1 if not."""
    agreement = firebase.check(
        firebase.cache_address(name, cache_model),
        ModelAddress(template_provider, template_model, template_location),
        ModelAddress(request_provider, request_model, request_location),
    )
    if as_json:
        print_json({name: [words(each) for each in remarks] for name, remarks in agreement._asdict().items()})
    else:
        say(words(agreement.verdict), "red" if agreement.problems else "green", bold=True)
        for remark in (*agreement.problems, *agreement.notes):
            say(words(remark))
    return common.CACHE_PROBLEM if agreement.problems else common.OK


def _connect(where: EndpointOptions) -> Connection:
    endpoint = where.choose()
    if endpoint.simulated:
        raise WorkbenchError(
            "name where the caches are, as in --endpoint gemini. "
            "To try one for free: workbench probe FILE --explicit-cache"
        )
    return Connection(Session().estimator, endpoint, find_credentials(endpoint))


def _draft(file: str, model: str | None, endpoint: Endpoint) -> tuple[str, CacheDraft]:
    session = Session(warn)
    opened = session.open(file, model, endpoint.provider)
    with about(opened.name):
        return PurePath(opened.name).name, draft_for(session.estimator, opened.layout)


def _agree(connection: Connection, cost: float | None, spending: SpendingOptions) -> None:
    endpoint, cap = connection.endpoint, spending.max_cost
    probe_common.note(f"On {endpoint.host}. The most that it can cost: {dollars(cost)}.")
    if cost is not None and (cost > cap or math.isnan(cap)):
        raise WorkbenchError(f"that is over the cap of {dollars(cap)}. Nothing was changed: raise --max-cost")
    if cost is None and endpoint.may_bill(connection.credentials.has_key) and not spending.accept_unknown_price:
        raise WorkbenchError("the cost is unknown: add --accept-unknown-price to go on")
    probe_common.confirm(endpoint, spending.yes)


def _show(cache: ExplicitCache, as_json: bool) -> None:
    if as_json:
        print_json(cache.as_json())
    else:
        _print([cache])


def _print(caches: Sequence[ExplicitCache]) -> None:
    print_table(ExplicitCache.HEADINGS, [cache.cells for cache in caches], right=ExplicitCache.FIGURES)

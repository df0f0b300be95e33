"""The commands that send requests share these options, the confirmation, and the sending and printing of a run."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from workbench.cli.command_signature import Option
from workbench.cli.safe_output import print_table, safe, say, warn
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.run import DEFAULT_CAP, Run
from workbench.probe.endpoints import choose_endpoint
from workbench.probe.endpoints.credentials import find_credentials
from workbench.probe.planning.quote import Quote
from workbench.probe.sending.recorder import RunRecorder
from workbench.probe.sending.runner import send
from workbench.report.probe import call_figures, source, totals_sentence

EndpointOption = Annotated[
    str | None, Option("--endpoint", metavar="NAME", help="Where to send: see `workbench endpoints list`.")
]
BaseUrlOption = Annotated[
    str | None, Option("--base-url", metavar="URL", help="Or a base URL, as the dialect's SDK takes it.")
]
YesOption = Annotated[bool, Option("--yes", "-y", help="Send without asking.")]
LabelOption = Annotated[
    str, Option("--label", metavar="TEXT", help="Your name for this version of the prompt, for the history.")
]
SIMULATED_GATE = "the sandbox cannot pass a gate, as its figures are simulated"


@dataclass
class EndpointOptions:
    endpoint: EndpointOption = None
    base_url: BaseUrlOption = None
    key_env: Annotated[
        str | None, Option(metavar="VARIABLE", help="Holds the key for --base-url. Without it, none is sent.")
    ] = None

    def choose(self, provider: str | None = None) -> Endpoint:
        return choose_endpoint(self.endpoint, self.base_url, self.key_env, provider)


@dataclass
class SpendingOptions:
    max_cost: Annotated[float, Option(metavar="USD", help="The spending cap of the run.")] = DEFAULT_CAP
    yes: YesOption = False
    accept_unknown_price: Annotated[
        bool, Option("--accept-unknown-price", help="Send although the cap cannot be kept.")
    ] = False


def send_confirmed(quote: Quote, spending: SpendingOptions, label: str) -> Run:
    """Shows the quote on standard error, asks for agreement, and then sends and records the run."""
    if quote.over_cap:
        raise WorkbenchError(f"{quote.over_cap}. Nothing was sent: raise --max-cost to send it")
    credentials = find_credentials(quote.endpoint)
    key = [] if quote.endpoint.simulated else [f"Key: {credentials.source}"]
    note("\n".join([*quote.lines(), *key, *[f"Warning: {warning}" for warning in quote.warnings]]))
    if quote.needs_acceptance(credentials) and not spending.accept_unknown_price:
        refusal = "the cost is unknown, and --yes does not accept that from a paid host: add --accept-unknown-price"
        if spending.yes:
            raise WorkbenchError(refusal)
        ask("Accept an unknown cost?", "the cost is unknown: add --yes and --accept-unknown-price to send it anyway")
    confirm(quote.endpoint, spending.yes)
    recorder = RunRecorder(label)
    with _signals_cancelling():
        run = recorder.keep(send(quote, credentials, progress=recorder.keep, before_call=recorder.keep_before_call))
    if recorder.trouble:
        warn(recorder.trouble)
    return run


@contextmanager
def _signals_cancelling() -> Iterator[None]:
    """Lets SIGTERM and SIGHUP end a run as Ctrl+C does, so that its explicit cache is deleted. `nohup` still works."""
    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    fatal = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def note(line: str) -> None:
    print(safe(line), file=sys.stderr)


def confirm(endpoint: Endpoint, yes: bool) -> None:
    if not (yes or endpoint.simulated):
        ask(f"Send to {endpoint.host}?", "nothing was sent, since there is no terminal to ask on: add --yes")


def ask(question: str, otherwise: str) -> None:
    """Raises unless a person at a terminal agrees. Piped input never counts as agreement."""
    if not (sys.stdin and sys.stdin.isatty()):
        raise WorkbenchError(otherwise)
    print(f"{safe(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise WorkbenchError("nothing was sent")


def check_gate(endpoint: Endpoint) -> None:
    if endpoint.simulated:
        raise WorkbenchError(f"{SIMULATED_GATE}: name --endpoint or --base-url")


def print_run(run: Run) -> None:
    if not run.results:
        return
    say(f"\n{run.title}: {run.plan} ({source(run)})", bold=True)
    headings = ("Call", "Read", "predicted", "Written", "predicted", "Uncached", "First token", "Cost")
    calls = list(enumerate(run.sent_steps, 1))
    rows = [(f"{number} {step.label}", *call_figures(run, result)) for number, (step, result) in calls]
    print_table(headings, rows, right=range(1, len(headings)))
    say()
    for step, result in run.sent_steps:
        colour = "red" if result.error else "yellow" if step.warm and result.cause else None
        say(" ".join(filter(None, (result.headline, result.explanation, result.diagnosis))), colour)
    if run.options.full_replies:
        for number, (step, result) in calls:
            say(f"\nReply {number}, {step.label}", bold=True)
            say(result.text or "(no text)")
    say(f"\n{totals_sentence(run)}")
    if run.id is not None:
        say(f"Kept as run {run.id}: `workbench history show {run.id}` has the request ids and raw usage.")

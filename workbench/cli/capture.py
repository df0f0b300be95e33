"""`workbench capture` records the calls of a program that is pointed at it."""

import itertools
import json
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from workbench.cli import common, probe_common
from workbench.cli.command_signature import Option
from workbench.cli.safe_output import one_line, safe
from workbench.cli.unblocked_output import UnblockedOutput
from workbench.core.call import Call
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.figures import count, percent, plural
from workbench.probe.endpoints import choose_endpoint
from workbench.session import Session


def command(
    sandbox: Annotated[bool, Option("--sandbox", help="The sandbox answers: free, offline, simulated.")] = False,
    endpoint: probe_common.EndpointOption = None,
    base_url: probe_common.BaseUrlOption = None,
    log: Annotated[
        Path | None, Option("--log", "-o", metavar="FILE", help="A new file in the app's folder, unless named.")
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="8484 if it is free, unless named. 0 takes any.")
    ] = None,
    allow_plain_http: Annotated[
        bool, Option("--allow-plain-http", help="Pass keys on to another machine without encryption.")
    ] = False,
    as_json: common.JsonOption = False,
) -> int:
    """Listen on loopback until Ctrl+C, and record the calls of a program whose base URL points here.

    Calls go on with the program's own key. No stored key is added, and none is recorded.
    """
    estimator = Session().estimator
    from workbench.probe.capture import Capture

    if sandbox + (endpoint is not None) + (base_url is not None) != 1:
        raise WorkbenchError("choose who answers: one of --sandbox, --endpoint NAME and --base-url URL")
    target = choose_endpoint(endpoint, base_url)
    if allow_plain_http:
        target = replace(target, allow_plain_http=True)
    output, errors = UnblockedOutput(sys.stdout), UnblockedOutput(sys.stderr)
    numbers = itertools.count(1)

    def tell(text: str) -> None:
        (errors if as_json else output).print(safe(text))

    def warn(text: str) -> None:
        errors.print(f"workbench: {safe(text)}")

    try:
        with stop_signals() as received:
            capture = Capture(
                estimator, target, lambda call: tell(_described(call, next(numbers), target)), warn, log, port
            )
            if as_json:
                where = {"url": capture.address, "variables": capture.variables, "log": str(capture.log)}
                output.print(json.dumps(where, indent=2))
            else:
                tell(f"Listening on {capture.address}. Calls are answered by {target.host}. Start your program with:\n")
                tell(f"{capture.exports}\n\nThe log is {capture.log}. Ctrl+C stops.\n")
            while not received:
                time.sleep(0.05)
            capture.stop()
        calls = capture.recorder.recorded
        tell(f"Captured {plural(calls, 'call')}." + (f" Next: workbench traffic {capture.log}" if calls else ""))
        if capture.loss:
            warn(f"{capture.loss}.")
    finally:
        output.close()
        errors.close()
    return common.FAILED if capture.loss else common.OK


@contextmanager
def stop_signals() -> Iterator[list[int]]:
    """Collects the signals that ask for a stop. Under `nohup`, a hang-up is not one."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {number: signal.signal(number, lambda sent, _: received.append(sent)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _described(call: Call, number: int, endpoint: Endpoint) -> str:
    model = one_line(call.model or (call.request and call.request.model_id) or "unknown model", 60)
    if call.failed:
        result = f"failed with status {call.status}" if call.status else "failed"
    elif (usage := call.observed) is None:
        result = "the reply has no usage"
    else:
        written = "" if usage.write is None else f", written {count(usage.write)}"
        result = (
            f"input {count(usage.input)}, read {count(usage.read)} ({percent(usage.hit_rate)}){written}, "
            f"{'simulated' if endpoint.simulated else 'measured'}"
        )
    if call.incomplete:
        result += f", incomplete ({call.incomplete})"
    clock = f"{call.time.astimezone():%H:%M:%S}" if call.time else ""
    return f"{number:>4}  {clock}  {model}  {result}"

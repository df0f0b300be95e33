"""`workbench convert` rewrites a request or a layout for another model."""

from pathlib import Path
from typing import Annotated

from workbench.cli import common
from workbench.cli.command_signature import Argument, Option
from workbench.cli.common import dialect_option
from workbench.cli.request_output import print_request, write_request
from workbench.cli.safe_output import warn
from workbench.core.errors import WorkbenchError
from workbench.core.request import Dialect
from workbench.dialects.secrets import holds_secret
from workbench.files.export import Form, export
from workbench.files.layout_file import dump_layout
from workbench.layout.convert import convert
from workbench.report.sentences import words
from workbench.session import about


def command(
    file: common.FileArgument,
    target: Annotated[str, Argument(metavar="[PROVIDER:]MODEL", help="A model, a provider, or both.")],
    to_dialect: Annotated[Dialect | None, dialect_option("--to-dialect", "Where the provider has several.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="A new file to write.")] = None,
    *,
    inputs: common.InputOptions,
) -> None:
    """Convert a request or a layout for another model, and list what could not be carried over."""
    estimator = inputs.session.estimator
    if output and output.is_file():
        raise WorkbenchError(f"{output}: is there already, and a conversion can lose things: choose a new name")
    to_provider, to_model = common.provider_and_model(inputs.session, target)
    opened = inputs.open(file)
    with about(opened.name):
        layout, losses = convert(estimator, opened.layout, to_provider, to_model, to_dialect)
    for loss in losses:
        warn(f"{opened.name}: {words(loss)}")
    if not opened.is_layout and not layout.request.named_model:
        warn(f"This API takes the model in its URL, so open the result with --model {to_model}.")
    data = dump_layout(layout) if opened.is_layout else export(estimator, layout, Form.JSON).encode()
    has_secret = not opened.is_layout and holds_secret(layout.request)
    if output:
        write_request(output, data, [Path(file)], has_secret)
    else:
        print_request(data, has_secret)

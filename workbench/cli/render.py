"""`workbench render`."""

from typing import Annotated

import typer

from workbench.cli.common import (
    DialectOption,
    FileArgument,
    JsonOption,
    ModelOption,
    ProviderOption,
    SampleOption,
    about,
    open_input,
)
from workbench.cli.safe_output import print_file
from workbench.core.errors import WorkbenchError
from workbench.files.export import Form, export


def command(
    file: FileArgument,
    sample: SampleOption = None,
    form: Annotated[Form, typer.Option("--as", help="The body itself, or code that sends it.")] = Form.JSON,
    model: ModelOption = None,
    provider: ProviderOption = None,
    dialect: DialectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the request as JSON, or as code that sends it."""
    if as_json and form is not Form.JSON:
        raise WorkbenchError(f"--json prints the body itself, so it cannot go with --as {form}")
    opened = open_input(file, model, provider, dialect)
    with about(opened.name):
        print_file(export(opened.layout, form, sample).encode())

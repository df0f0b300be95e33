"""`workbench render` prints a request as JSON, or as code that sends it."""

from typing import Annotated

from workbench.cli import common
from workbench.cli.command_signature import Option
from workbench.cli.request_output import print_request
from workbench.core.errors import WorkbenchError
from workbench.dialects.secrets import holds_secret
from workbench.files.export import Form, export
from workbench.session import about


def command(
    file: common.FileArgument,
    sample: common.SampleOption = None,
    form: Annotated[Form, Option("--as", help="The body itself, or code that sends it.")] = Form.JSON,
    prompt: common.PromptOption = None,
    *,
    inputs: common.InputOptions,
    as_json: common.JsonOption = False,
) -> None:
    """Print the request as JSON, or as code that sends it."""
    if as_json and form is not Form.JSON:
        raise WorkbenchError(f"--json prints the body itself, so it cannot go with --as {form}")
    opened = inputs.open_prompt(file, prompt)
    has_secret = form is Form.JSON and holds_secret(opened.layout.request)
    with about(opened.name):
        print_request(export(inputs.session.estimator, opened.layout, form, sample).encode(), has_secret)

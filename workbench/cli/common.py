"""What the commands share: options, exit statuses and the opening of their input."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from workbench.cache.model_names import suggested_provider
from workbench.cli.command_signature import Argument, Option
from workbench.cli.log_loading import collector_paused, progress_bar
from workbench.cli.safe_output import warn
from workbench.core.errors import WorkbenchError
from workbench.core.request import Dialect
from workbench.dialects.registry import FORMATS, dialect_named
from workbench.session import OpenedPrompts, Session

if TYPE_CHECKING:
    from workbench.files.importing import Opened

OK = 0
CACHE_PROBLEM = 1
FAILED = 2


def dialect_option(name: str, help_text: str) -> Option:
    return Option(name, parser=dialect_named, metavar=f"[{'|'.join(FORMATS)}]", help=help_text)


FileArgument = Annotated[
    str,
    Argument(metavar="FILE", help="A request or a layout: a path, LOG#N, REVISION:PATH or -."),
]
FilesArgument = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help="A request, a layout, a log or several requests: paths, LOG#N, REVISION:PATH, or - for standard input.",
    ),
]
PromptOption = Annotated[str | None, Option("--prompt", metavar="NAME", help="One of the prompts in a log.")]
ModelOption = Annotated[str | None, Option("--model", metavar="ID", help="The model whose rules and prices apply.")]
ProviderOption = Annotated[
    str | None, Option("--provider", metavar="NAME", help="The provider, where the file does not say.")
]
DialectOption = Annotated[
    Dialect | None, dialect_option("--dialect", "The wire format, where the body fits more than one.")
]
SampleOption = Annotated[
    str | None, Option("--sample", metavar="NAME", help="The layout's sample. The first, unless named.")
]
SourceOption = Annotated[
    Path | None, Option("--source", metavar="FOLDER", help="The program's files, which give a cause its line.")
]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]


@dataclass
class InputOptions:
    """These options say how to read a request or a layout. A command takes them as one parameter."""

    model: ModelOption = None
    provider: ProviderOption = None
    dialect: DialectOption = None
    literal: Annotated[bool, Option("--literal", help="Read a template's braces as text.")] = False

    @cached_property
    def session(self) -> Session:
        return Session(warn, literal=self.literal)

    def open(self, file: str) -> "Opened":
        return self.session.open(file, self.model, self.provider, self.dialect)

    def open_prompts(self, files: list[str], prompt: str | None) -> OpenedPrompts:
        with progress_bar("Reading") as progress, collector_paused():
            return self.session.open_prompts(files, prompt, self.model, self.provider, self.dialect, progress)

    def open_prompt(self, file: str, prompt: str | None) -> "Opened":
        """Opens a request, a layout, or one prompt of several: the costliest, unless one is named."""
        first, *others = self.open_prompts([file], prompt).prompts
        if others:
            warn(f"{file}: took “{first.name}”, the costliest of {len(others) + 1} prompts. --prompt names another")
        return first

    def open_pair(self, a: str, b: str | None) -> "list[Opened]":
        if a == b == "-":
            raise WorkbenchError("only one of A and B can be standard input")
        return [self.open(file) for file in (a, b) if file is not None]


def provider_and_model(session: Session, target: str) -> tuple[str, str]:
    """Reads `PROVIDER:MODEL`, a model alone, or a provider alone, which stands for its usual model."""
    providers = session.estimator.providers
    provider, _, model = target.partition(":")
    if provider in providers:
        return provider, model or providers[provider].usual_model
    if suggested := suggested_provider(target):
        return suggested, target
    raise WorkbenchError(f"whose model is {target}? Write PROVIDER:MODEL, with one of {', '.join(providers)}")

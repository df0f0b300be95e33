"""`workbench vocabulary` finds or fetches the tokenizer's vocabulary."""

from typing import Annotated

from workbench.cache import vocabulary
from workbench.cli.command_signature import Option
from workbench.cli.common import JsonOption
from workbench.cli.safe_output import print_json, say


def command(
    fetch: Annotated[bool, Option("--fetch", help="Download it (3.6 MB), unless it is there.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Say whether the tokenizer's vocabulary is there, or fetch it."""
    if fetch:
        vocabulary.fetch()
    path = vocabulary.path()
    available = vocabulary.available(path)
    if as_json:
        print_json({"available": available, "path": str(path), "url": vocabulary.URL})
    elif available:
        say(f"The o200k vocabulary is at {path}.")
    else:
        say("The o200k vocabulary is not here, so token estimates have a wider error.")
        say(f"`workbench vocabulary --fetch` downloads {vocabulary.URL}\nto {path}.")

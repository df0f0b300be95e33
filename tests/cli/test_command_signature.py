from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Annotated

import click
import pytest

from workbench.cli.command_signature import Argument, Option, as_command


class Form(Enum):
    PLAIN_TEXT = "plain"
    JSON = "json"


@dataclass
class Limits:
    min_share: Annotated[float | None, Option(min=0, max=1)] = None


def example(
    files: Annotated[list[str], Argument("FILE...")],
    limits: Limits,
    form: Annotated[Form, Option("--as")] = Form.JSON,
    keys: Annotated[list[int] | None, Option("--key", "-k")] = None,
    grows: Annotated[bool | None, Option("--grows/--no-grows")] = None,
    diagnose: Annotated[bool, Option()] = True,
    out: Annotated[Path | None, Option()] = None,
):
    return files, limits, form, keys, grows, diagnose, out


def given(line):
    return as_command(example).main(line.split(), "example", standalone_mode=False)


def test_what_is_left_out_has_its_default():
    assert given("a") == (["a"], Limits(), Form.JSON, None, None, True, None)


def test_values_have_their_annotated_types():
    line = "a --min-share 0.5 - --as plain -k 1 --key=2 --no-grows --no-diagnose --out b"
    assert given(line) == (["a", "-"], Limits(0.5), Form.PLAIN_TEXT, [1, 2], False, False, Path("b"))


@pytest.mark.parametrize("line", ["", "a --min-share nan", "a --min-share 2", "a --as PLAIN_TEXT", "a -k x"])
def test_a_wrong_line_is_refused(line):
    with pytest.raises(click.UsageError):
        given(line)

"""Repairs the prompts of a template or a source file one after another, and gives the file back."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import diff_bytes, unified_diff
from pathlib import Path
from typing import NamedTuple

from workbench.cache.estimator import Estimator
from workbench.core.cause import Cause
from workbench.core.errors import Refused, WorkbenchError, errors_in
from workbench.files.atomic import keep_backup, write_atomically
from workbench.files.templates.origin import TemplateOrigin
from workbench.files.templates.patching import Patch, Step, patch
from workbench.files.templates.source_file import SourceFile
from workbench.layout.inspection import inspect
from workbench.layout.optimise import Optimisation
from workbench.report.causes import name_of
from workbench.report.preview import DiffLine
from workbench.report.sentences import words

_CAUSES_IN_TEXT = frozenset(
    {Cause.TEXT_EDIT, Cause.VOLATILE_VALUE, Cause.BREAKPOINT_ON_CHANGING_BLOCK, Cause.WHITESPACE, Cause.UNICODE}
)


class RepairedPrompt(NamedTuple):
    result: Optimisation
    """What it has as `after` is the patched file, read again."""
    steps: tuple[Step, ...] = ()
    is_refused: bool = False


class RepairedFile(NamedTuple):
    before: SourceFile
    after: SourceFile
    prompts: Sequence[RepairedPrompt]


def repair_file(
    estimator: Estimator, origins: Sequence[TemplateOrigin], optimise: Callable[[TemplateOrigin], Optimisation]
) -> RepairedFile:
    """Each prompt is read from the file as the repairs before it left it, because prompts can share a constant."""
    file, prompts = origins[0].file, []
    for origin in origins:
        origin = replace(origin, file=file)
        result = optimise(origin)
        try:
            patched = patch(estimator, origin, result.layout)
        except Refused as error:
            by_hand = " ".join(words(change).rstrip(".") + "." for change in result.changes)
            step = Step(f"This prompt was left as it is, because {error}. Change it by hand: {by_hand}")
            prompts.append(RepairedPrompt(replace(result, after=result.before, changes=()), (step,), True))
            continue
        if patched.origin.file.data == file.data:
            result = replace(result, after=result.before, changes=())
        else:
            layout = replace(result.layout, outline=patched.layout.outline, ids=patched.layout.ids)
            layout = replace(layout, notes=patched.layout.notes, variables=patched.layout.variables)
            result = replace(result, after=inspect(estimator, layout))
        file = patched.origin.file
        steps = (*patched.steps, *_left_by_the_log(origin, patched, file.data != origins[0].file.data))
        prompts.append(RepairedPrompt(result, steps))
    return RepairedFile(origins[0].file, file, prompts)


def changed_lines(before: SourceFile, after: SourceFile) -> list[DiffLine]:
    """Returns the file's own lines that differ, with two around them, for a person to read."""
    old, new = (each.buffer.text.split("\n") for each in (before, after))
    return [DiffLine(line[0], line[1:]) for line in list(unified_diff(old, new, n=2, lineterm=""))[2:]]


def _left_by_the_log(origin: TemplateOrigin, patched: Patch, is_changed: bool) -> Iterator[Step]:
    """A log may show misses that the file does not explain. The prompt is not repaired while those remain."""
    left = origin.causes - _CAUSES_IN_TEXT if is_changed else origin.causes
    if is_changed and (origin.prompt.call is not None or patched.steps):
        left -= {Cause.NO_BREAKPOINT}
    if left:
        names = ", ".join(sorted(name_of(each).lower() for each in left))
        yield Step(
            f"The log's calls also miss for a reason that this file does not show ({names})."
            " Give `workbench fix` the log alone to see what has to change."
        )


def git_patch(before: SourceFile, after: SourceFile) -> bytes:
    """Returns a patch that `git apply` takes in the working folder or, for a file outside it, in the file's folder."""
    if not json.detect_encoding(before.data).startswith("utf-8"):
        raise WorkbenchError(f"{before.name}: git takes a UTF-16 file as binary, so there is no patch: use -o")
    path = Path(before.name).resolve()
    name = os.fsencode(path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name)
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", each.data) for each in (before, after))
    lines = diff_bytes(unified_diff, old, new, b"a/" + name + b"\t", b"b/" + name + b"\t")
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def apply_to_file(path: Path, before: SourceFile, after: SourceFile) -> Path:
    """Writes the patched file over the one that was read, and returns where the old one is kept."""
    with errors_in(path):
        if path.read_bytes() != before.data:
            raise WorkbenchError("has changed since it was read, so it was left as it is: open it again")
    backup = keep_backup(path, before.data)
    write_atomically(path, after.data)
    return backup

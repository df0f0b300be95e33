"""The public library. docs/library.md describes it."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from msgspec import structs

from workbench.cache.estimator import Estimator
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout
from workbench.core.remark import Remark
from workbench.core.source_line import SourceLines
from workbench.core.tree import place
from workbench.dialects.registry import dialect_named
from workbench.dialects.secrets import placeholders_in
from workbench.report.sentences import worded

# Each method imports what it needs, so that a command loads only its own part of the engine.
if TYPE_CHECKING:
    from workbench.diagnose import Comparison
    from workbench.files.importing import Opened
    from workbench.files.logs import Log
    from workbench.files.templates.origin import TemplateOrigin
    from workbench.files.templates.repair import RepairedFile
    from workbench.layout.optimise import Optimisation
    from workbench.layout.versions import Changeover
    from workbench.report.findings import Review
    from workbench.report.results import DiffResult, FixResult, InspectResult, TrafficResult
    from workbench.traffic import LogSummary

Input: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
"""A path, or the JSON value that a file would hold."""
Folder: TypeAlias = str | os.PathLike[str]
"""The program's files are here, and each cause gets its file and line from them."""
Progress: TypeAlias = Callable[[float], None]
_Result = TypeVar("_Result", "InspectResult", "FixResult")

_CALL_OF_LOG = re.compile(r"(.+)#([0-9]{1,9})")
_PROBLEMS_SHOWN = 20
_PIPED = "standard input"


class ComparedFiles(NamedTuple):
    comparison: "Comparison"
    names: tuple[str, str]
    assumed: Sequence[Remark]
    changeover: "Changeover | None"
    source_lines: Sequence[SourceLines | None] = ()
    """There is one for each break, if a folder was searched."""


class Answers(NamedTuple):
    """What the user says about a prompt, by the keys that `inspect` prints."""

    dismiss: Sequence[str] = ()
    changes: Sequence[str] = ()
    """The answer to these questions is yes."""
    grows: bool | None = None


NO_ANSWERS = Answers()


class OpenedPrompts(NamedTuple):
    prompts: "Sequence[Opened]"
    """The costliest comes first."""
    log: "Log | None" = None
    """They were learned from these calls."""

    @property
    def is_list(self) -> bool:
        return bool(self.log) or len(self.prompts) > 1

    def summarised(self, results: Sequence[_Result]) -> _Result:
        """Returns the first prompt's result, which also lists them all where there can be several."""
        return structs.replace(results[0], prompts=list(results)) if self.is_list else results[0]


class Session:
    """Owns the rules, the token counts and their calibration. No result depends on what was asked before.

    `notify` is told what was assumed or skipped while reading. By default, that goes to the `workbench` logger.
    With `literal`, the braces in a template are read as text and not as placeholders.
    """

    def __init__(self, notify: Callable[[str], object] | None = None, *, literal: bool = False) -> None:
        self._literal = literal
        self.estimator = Estimator()
        self._notify = notify or _log_warning

    def inspect(
        self,
        request: Input,
        *more: Input,
        prompt: str | None = None,
        source: Folder | None = None,
        sample: str | None = None,
        dismiss: Iterable[str] = (),
        changes: Iterable[str] = (),
        grows: bool | None = None,
        model: str | None = None,
        provider: str | None = None,
        dialect: str | None = None,
    ) -> "InspectResult":
        """Says what the next call reads from the cache, what it costs, and what stands in the way.

        A log, or several requests, shows what changes in each of its prompts.
        """
        from workbench.report.findings import inspect_result

        found = self.open_prompts([request, *more], prompt, model, provider, dialect)
        said = Answers(tuple(dismiss), tuple(changes), grows)
        return found.summarised([inspect_result(self.review(each, sample, said, source)) for each in found.prompts])

    def diff(
        self,
        a: Input,
        b: Input | None = None,
        *,
        source: Folder | None = None,
        sample: str | None = None,
        model: str | None = None,
        provider: str | None = None,
        dialect: str | None = None,
    ) -> "DiffResult":
        """Says whether B can read what A cached. One layout alone is compared with its next call."""
        from workbench.report.comparison import diff_result

        opened = [self.open(each, model, provider, dialect) for each in (a, b) if each is not None]
        compared = self.compare(opened, sample, folder=source)
        return diff_result(compared.comparison, compared.changeover, compared.source_lines)

    def fix(
        self,
        request: Input,
        *more: Input,
        prompt: str | None = None,
        tidy: Sequence[str] = (),
        dismiss: Iterable[str] = (),
        changes: Iterable[str] = (),
        grows: bool | None = None,
        model: str | None = None,
        provider: str | None = None,
        dialect: str | None = None,
    ) -> "FixResult":
        """Moves what changes behind what does not, and places the breakpoints. It writes no file."""
        from workbench.report.findings import fix_result

        found = self.open_prompts([request, *more], prompt, model, provider, dialect)
        said = Answers(tuple(dismiss), tuple(changes), grows)
        if not found.prompts[0].template:
            return found.summarised([fix_result(each.name, self.optimise(each, tidy, said)) for each in found.prompts])
        repaired = self.repair_file(found, tidy, said)
        text, named = repaired.after.text, zip(found.prompts, repaired.prompts, strict=True)
        return found.summarised([fix_result(opened.name, each.result, each.steps, text) for opened, each in named])

    def traffic(
        self, *logs: Input, source: Folder | None = None, model: str | None = None, provider: str | None = None
    ) -> "TrafficResult":
        """Gives the usage, the cost and the cause of each miss in some logs, or in some calls given one by one."""
        from workbench.report.traffic import traffic_result

        log = self.read_logs(logs, model, provider)
        summary = self.with_source_lines(self.replay(log), source)
        return traffic_result(summary, summary.fall, log.formats, log.notes, log.problems)

    # The steps below give the engine's own values, for the command line and the window. They are not a promise.

    def open(
        self, source: Input | bytes, model: str | None = None, provider: str | None = None, dialect: str | None = None
    ) -> "Opened":
        """Bytes are what was read from standard input. A source file with several prompts gives its longest."""
        return self._announced(self._read(source, model, provider, dialect))

    def _read(self, source: Input | bytes, model: str | None, provider: str | None, dialect: str | None) -> "Opened":
        from workbench.files.importing import open_bytes, open_file

        try:
            chosen = None if dialect is None else dialect_named(dialect)
        except ValueError as error:
            raise WorkbenchError(str(error)) from None
        if isinstance(source, Mapping):
            opened = open_bytes(self.estimator, _as_json(source).encode(), "the request", model, provider, chosen)
        elif isinstance(source, bytes):
            opened = open_bytes(self.estimator, source, _PIPED, model, provider, chosen, self._literal)
        elif not os.path.lexists(source) and (call := _CALL_OF_LOG.fullmatch(os.fspath(source))):
            from workbench.files.prompts import call_in

            opened = call_in(self.read_logs([call[1]], model, provider), int(call[2]), call[0])
        else:
            opened = open_file(self.estimator, os.fspath(source), model, provider, chosen, self._literal)
        return opened

    def _announced(self, opened: "Opened") -> "Opened":
        for notice in opened.notices:
            self._notify(f"{opened.name}: {notice}")
        for path in placeholders_in(opened.layout.request.body) if opened.is_layout else ():
            self._notify(f"{opened.name}: the secret at {place(path)} was not saved, and a placeholder stands there")
        return opened

    def open_prompts(
        self,
        sources: Sequence[Input],
        prompt: str | None = None,
        model: str | None = None,
        provider: str | None = None,
        dialect: str | None = None,
        progress: Progress | None = None,
    ) -> OpenedPrompts:
        """Opens a request or a layout as it is. From a log, or from several requests, it learns the prompts."""
        from workbench.files.importing import Opened

        if sum(each == "-" for each in sources) > 1:
            raise WorkbenchError("standard input can be read only once")
        opened = [self._open_unless_log(each, model, provider, dialect) for each in sources]
        requests = [each for each in opened if isinstance(each, Opened)]
        if len(requests) == len(opened) == 1 and not requests[0].template:
            request = self._announced(requests[0])
            if prompt is not None:
                raise WorkbenchError(f"{request.name}: --prompt needs a log or a source file, and this is one prompt")
            return OpenedPrompts([request])

        from workbench.files import prompts

        if len(requests) == 1 and (origin := requests[0].template):
            logs = [at for at, each in zip(sources, opened, strict=True) if each is None]
            calls = self.read_logs(logs, model, provider) if logs else None
            if calls:
                self.report_problems(calls)
            if calls or len(origin.file.prompts) > 1 or prompt is not None:
                with about(origin.file.name):
                    requests = prompts.template_prompts(self.estimator, origin, prompt, calls)
            return OpenedPrompts(list(map(self._announced, requests)))
        requests = list(map(self._announced, requests))
        tell = progress or (lambda _: None)
        if any(opened):
            log = prompts.joined(
                [each or self.read_logs([at], model, provider) for at, each in zip(sources, opened, strict=True)]
            )
        else:
            log = self.read_logs(sources, model, provider, lambda share: tell(share / 4))
        self.report_problems(log)
        name = prompts.log_name(log)
        if len(requests) == len(opened) == 2:
            found = [prompts.prompt_of_pair(self.estimator, log, name)]
        else:
            with about(name):
                found = prompts.learned_prompts(self.estimator, log, name, lambda share: tell((1 + 3 * share) / 4))
        return OpenedPrompts(found if prompt is None else [prompts.prompt_named(found, prompt)], log)

    def _open_unless_log(
        self, source: Input, model: str | None, provider: str | None, dialect: str | None
    ) -> "Opened | Log | None":
        """Returns None for the path of a log. Standard input cannot be read again, so a log there is returned."""
        from workbench.files.importing import IsALog
        from workbench.files.json_text import MAX_BYTES, decode

        if source == "-":
            from workbench.files.logs import read_log_text

            # Anything longer than the longest layout is either a log, or refused.
            start = sys.stdin.buffer.read(6 * MAX_BYTES)
            with suppress(IsALog):
                return self._read(start, model, provider, dialect)
            with about(_PIPED):
                text = decode(start + sys.stdin.buffer.read())
            return read_log_text(self.estimator, text, _PIPED, None, model, provider)
        if isinstance(source, Mapping) or not Path(source).is_dir():
            with suppress(IsALog):
                return self._read(source, model, provider, dialect)
        return None

    def report_problems(self, log: "Log") -> None:
        for problem in log.problems[:_PROBLEMS_SHOWN]:
            self._notify(str(problem))
        if len(log.problems) > _PROBLEMS_SHOWN:
            self._notify(f"and {len(log.problems) - _PROBLEMS_SHOWN:,} more, which `workbench traffic --json` lists")

    def review(
        self, opened: "Opened", sample: str | None = None, answers: Answers = NO_ANSWERS, folder: Folder | None = None
    ) -> "Review":
        from workbench.layout.findings import find
        from workbench.layout.inspection import inspect
        from workbench.report.findings import Review

        with about(opened.name):
            inspection = inspect(self.estimator, self._answered(opened.layout, answers), sample)
            findings = find(inspection)
        if opened.template or folder is not None:
            from workbench.files.source_lines import findings_located

            findings = findings_located(inspection, findings, opened.template, None if folder is None else Path(folder))
        return Review(opened.name, inspection, findings, opened.remarks)

    def _answered(self, layout: Layout, answers: Answers) -> Layout:
        from workbench.layout.inspection import inspect

        grows = layout.grows if answers.grows is None else answers.grows
        layout = replace(layout, dismissed=layout.dismissed.union(answers.dismiss), grows=grows)
        while answers.changes:
            asked = [each for each in inspect(self.estimator, layout).questions if each.key in answers.changes]
            if not asked:
                break
            layout = asked[0].answered(layout, True)
        if unknown := [key for key in answers.changes if key not in layout.dismissed and not layout.is_learned]:
            raise WorkbenchError(f"no question has the key {unknown[0]}: `workbench inspect` lists them")
        return layout

    def compare(
        self,
        opened: "Sequence[Opened]",
        sample: str | None = None,
        versions: bool = False,
        folder: Folder | None = None,
    ) -> ComparedFiles:
        """`versions` says that two requests are versions of one file, as two layouts are taken to be."""
        from workbench.diagnose import compare
        from workbench.dialects.render import render
        from workbench.dialects.secrets import public_outline
        from workbench.layout.versions import Renders, changeover, two_renders
        from workbench.report.comparison import render_names

        has_layout, costs = any(each.is_layout for each in opened), None
        if sample and len(opened) == 1:
            raise WorkbenchError("--sample needs two files: one layout alone compares its first two samples")
        if sample and not has_layout:
            raise WorkbenchError(f"--sample needs a layout, and {opened[0].name} and {opened[1].name} are requests")
        if len(opened) == 1:
            renders = two_renders(self.estimator, opened[0].layout)
            names = render_names(opened[0].name, renders)
        else:
            outlines = []
            for each in opened:
                with about(each.name):
                    outlines.append(render(each.layout, sample if each.is_layout else None))
            renders, names = Renders(outlines[0], outlines[1]), (opened[0].name, opened[1].name)
            costs = changeover(self.estimator, opened[0].layout, opened[1].layout) if has_layout or versions else None
        a, b = (self.estimator.prepare(public_outline(each)) for each in (renders.a, renders.b))
        compared = ComparedFiles(compare(a, b), names, renders.assumed, costs)
        if folder is None:
            return compared
        from workbench.files.source_lines import find_lines, of_diagnosis

        places = [of_diagnosis(each, b.outline) for each in compared.comparison.breaks]
        return compared._replace(source_lines=find_lines(Path(folder), places))

    def optimise(
        self,
        opened: "Opened",
        tidy: Sequence[str] = (),
        answers: Answers = NO_ANSWERS,
        progress: Progress | None = None,
    ) -> "Optimisation":
        from workbench.layout.findings.tidy import tidy_and_optimise

        with about(opened.name):
            return tidy_and_optimise(self.estimator, self._answered(opened.layout, answers), tidy, progress)

    def repair_file(
        self, found: OpenedPrompts, tidy: Sequence[str] = (), answers: Answers = NO_ANSWERS
    ) -> "RepairedFile":
        """Repairs the prompts of a template or a source file in that file's own spelling."""
        from workbench.files.templates.repair import repair_file

        opened = {each.template.name: each for each in found.prompts if each.template}

        def optimised(origin: "TemplateOrigin") -> "Optimisation":
            layout = replace(origin.layout(self.estimator), workload=opened[origin.name].layout.workload)
            return self.optimise(replace(opened[origin.name], layout=layout), tidy, answers)

        return repair_file(self.estimator, [each.template for each in found.prompts if each.template], optimised)

    def read_logs(
        self,
        logs: Sequence[Input],
        model: str | None = None,
        provider: str | None = None,
        progress: Progress | None = None,
    ) -> "Log":
        from workbench.files.logs import read_log_text, read_logs

        paths = [os.fspath(each) for each in logs if not isinstance(each, Mapping)]
        if not logs or 0 < len(paths) < len(logs):
            raise WorkbenchError("give the paths of logs, or calls, but not both")
        if paths:
            return read_logs(self.estimator, paths, model, provider, progress)
        return read_log_text(self.estimator, "\n".join(map(_as_json, logs)), "the calls", progress, model, provider)

    def with_source_lines(
        self, summary: "LogSummary", folder: Folder | None, progress: Progress | None = None
    ) -> "LogSummary":
        """Gives each cause the line of the program's files that it comes from."""
        if folder is None:
            return summary
        from workbench.files.source_lines import causes_located

        return replace(summary, causes=causes_located(summary.causes, Path(folder), progress))

    def replay(self, log: "Log", progress: Progress | None = None) -> "LogSummary":
        from workbench.traffic import replay_log, summarise

        return summarise(replay_log(self.estimator, log.entries, progress).reports())


@contextmanager
def about(name: str) -> Iterator[None]:
    """Puts the file's name ahead of any failure inside."""
    try:
        yield
    except WorkbenchError as error:
        raise WorkbenchError(f"{name}: {worded(error)}") from None


def _log_warning(text: str) -> None:
    import logging

    logging.getLogger("workbench").warning(text)


def _as_json(value: object) -> str:
    try:
        return json.dumps(dict(value) if isinstance(value, Mapping) else value)
    except (TypeError, ValueError) as error:
        raise WorkbenchError(f"a request must be plain JSON: {error}") from None

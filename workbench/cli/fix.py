"""`workbench fix`: writes the optimised version, in the form that it was given, and shows it as a diff."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import UNSET, structs

from workbench.cache.estimator import Estimator
from workbench.cli import common
from workbench.cli.command_signature import Option
from workbench.cli.inspect import (
    ChangesOption,
    DismissOption,
    GrowsOption,
    print_findings,
    print_prompt_name,
    print_questions,
)
from workbench.cli.log_loading import collector_paused, progress_bar
from workbench.cli.request_output import is_input, make_way, print_request, write_request
from workbench.cli.safe_output import one_line, print_file, print_json, say, say_diff_line, warn
from workbench.cli.workload_options import WorkloadOptions
from workbench.core import figures
from workbench.core.errors import WorkbenchError
from workbench.core.request import Request
from workbench.dialects.render import render_to_send
from workbench.dialects.secrets import holds_secret
from workbench.files.importing import Opened, open_file
from workbench.files.json_text import dump_json
from workbench.files.layout_file import SUFFIX, dump_layout, samples_notice
from workbench.layout.findings import TIDY_UPS, remaining
from workbench.layout.optimise import Optimisation, changes_role
from workbench.report.findings import fix_result, saving_of
from workbench.report.inspection import headline
from workbench.report.preview import preview, saving_sentence
from workbench.report.results import FixResult
from workbench.report.sentences import words
from workbench.session import Answers, OpenedPrompts

# What only logs and templates need is imported where it is used, so that a request does not wait for it.
if TYPE_CHECKING:
    from workbench.files.templates.repair import RepairedFile


def command(
    files: common.FilesArgument,
    out: Annotated[
        str | None, Option("--output", "-o", metavar="OUT", help="Where to write; - for standard output.")
    ] = None,
    tidy: Annotated[
        list[str] | None, Option("--tidy", metavar="NAME", help=f"Also tidy the text: {', '.join(TIDY_UPS)}.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace OUT whatever it is, even the input.")] = False,
    as_patch: Annotated[bool, Option("--diff", help="Print a template's patch, for `git apply`.")] = False,
    prompt: common.PromptOption = None,
    dismiss: DismissOption = None,
    changes: ChangesOption = None,
    grows: GrowsOption = None,
    *,
    inputs: common.InputOptions,
    workload: WorkloadOptions,
    as_json: common.JsonOption = False,
) -> None:
    """Put what changes after the fixed text, and place the breakpoints. Without -o, only show the changes."""
    printed = [name for name, given in (("--json", as_json), ("--diff", as_patch), ("-o -", out == "-")) if given]
    if printed[1:]:
        raise WorkbenchError(f"{printed[0]} and {printed[1]} both want standard output: write to a file")
    found, answers = inputs.open_prompts(files, prompt), Answers(dismiss or (), changes or (), grows)
    found = workload.for_prompts(inputs.session.estimator, found)
    as_layout = bool(out and out.lower().endswith(SUFFIX))
    origin = found.prompts[0].template
    # A template can also be written as a request or a layout, if OUT's name asks for one.
    if origin and not as_layout and (origin.file.suffix == "json" or not (out or "").lower().endswith(".json")):
        with collector_paused():
            repaired = inputs.session.repair_file(found, tidy or (), answers)
        _give_back(found, repaired, out, force, as_patch, as_json)
        return
    if as_patch:
        raise WorkbenchError("--diff patches a template or a source file in its own format. For anything else, use -o")
    if as_layout and not (found.prompts[0].is_layout or origin):
        raise WorkbenchError(f"{out}: is a layout's name, but a request gives a request: name it without .layout")
    if (as_layout or origin) and found.prompts[1:]:
        from workbench.files.prompts import prompt_names

        names = ", ".join(each.name for each in origin.file.prompts) if origin else prompt_names(found.prompts)
        raise WorkbenchError(
            f"{out}: a {'layout' if as_layout else 'request'} holds one prompt: add --prompt with {names}"
        )
    if as_layout:
        found = found._replace(prompts=[replace(found.prompts[0], is_layout=True)])
    results: list[Optimisation] = []
    with progress_bar("Repairing") as progress, collector_paused():
        for opened in found.prompts:
            tell = progress and (lambda share: progress((len(results) + share) / len(found.prompts)))
            results.append(inputs.session.optimise(opened, tidy or (), answers, tell))
        if out is not None:
            _write(inputs.session.estimator, found, results, files[0], out, force)
    if out == "-":
        for remark in (each for result in results for each in (*result.changes, *result.notes)):
            warn(one_line(words(remark)))
    elif as_json:
        named = zip(found.prompts, results, strict=True)
        _print_json(found, [fix_result(opened.name, result) for opened, result in named], out)
    else:
        for number, result in enumerate(results):
            print_prompt_name(found, number)
            _print_report(result)
            if found.log and result.changes and not result.layout.is_learned:
                say("One call cannot show that these changes help, so it stays as it was in a log.")
        say(f"\nWrote {one_line(out)}." if out else "\nNothing was written: add -o OUT.")


def _give_back(
    found: OpenedPrompts, repaired: "RepairedFile", out: str | None, force: bool, as_patch: bool, as_json: bool
) -> None:
    from workbench.cli.template_output import print_changed_lines, print_steps, write_template
    from workbench.files.templates.repair import git_patch

    steps = [step for each in repaired.prompts for step in each.steps]
    if repaired.after.data == repaired.before.data and any(each.is_refused for each in repaired.prompts):
        raise WorkbenchError(f"{repaired.before.name}: {' '.join(step.sentence for step in steps)}")
    if as_patch:
        print_file(git_patch(repaired.before, repaired.after))
    if out is not None:
        write_template(repaired, out, force)
    if as_patch or out == "-":
        for step in steps:
            warn(f"not repaired yet. {one_line(step.sentence)}\n{step.code}".rstrip())
    elif as_json:
        named = zip(found.prompts, repaired.prompts, strict=True)
        _print_json(found, [fix_result(opened.name, each.result, each.steps) for opened, each in named], out)
    else:
        for number, each in enumerate(repaired.prompts):
            print_prompt_name(found, number)
            _print_report(
                each.result, shows_diff=False, after="Once the steps below are done: " if each.steps else "After"
            )
        print_changed_lines(repaired)
        print_steps(steps)
        say(f"\nWrote {one_line(out)}." if out else "\nNothing was written: add -o OUT, or --diff for a patch.")


def _print_json(found: OpenedPrompts, results: Sequence[FixResult], out: str | None) -> None:
    left_out = dict.fromkeys(("request", "text"), UNSET)
    listed = [{name: value for name, value in structs.asdict(each).items() if name not in left_out} for each in results]
    print_json(results[0], **left_out, prompts=listed if found.is_list else [], output=out)


def _write(
    estimator: Estimator, found: OpenedPrompts, results: Sequence[Optimisation], file: str, out: str, force: bool
) -> None:
    from workbench.files.logs import call_line
    from workbench.files.prompts import log_files, repaired_calls

    opened, layout = found.prompts[0], results[0].layout
    sources, has_secret = log_files(found.log) if found.log else [Path(file)], False
    is_log = found.log and not out.lower().endswith(SUFFIX)
    if found.log and is_log:
        data = "".join(map(call_line, repaired_calls(found.log, [each.layout for each in results]))).encode()
    elif opened.is_layout:
        data = dump_layout(layout)
    else:
        data, has_secret = _dump_request(estimator, render_to_send(layout).request), holds_secret(layout.request)
    if out == "-":
        print_request(data, has_secret)
        return
    if not force:
        make_way(Path(out), data, lambda: _refusal(estimator, Path(out), sources, None if is_log else opened))
    write_request(Path(out), data, sources, has_secret)
    if any(note.file for note in layout.notes.values()) and Path(out).resolve().parent != Path(file).resolve().parent:
        warn(f"{out}: its blocks follow files by relative name, so copy those files beside it")
    if not is_log and (notice := samples_notice(layout)):
        warn(f"{out}: {figures.uncapitalised(notice)}")


def _with_model(request: Request) -> Request:
    """A body that names no model gets the one that it was fixed for."""
    if request.named_model or not request.model:
        return request
    key = request.dialect.model_key
    rest = {name: value for name, value in request.body.items() if name != key}
    return replace(request, body={key: request.model, **rest})


def _dump_request(estimator: Estimator, request: Request) -> bytes:
    """Writes the bare body, unless it would then be judged differently, as when only its URL names the model."""
    request = _with_model(request)
    with_url, bare = estimator.rules_for(request), estimator.rules_for(replace(request, url=None))
    same = len({(each.provider, each.model, each.region, each.matching) for each in (with_url, bare)}) == 1
    around = {"url": request.url, "headers": dict(request.headers), "cached_content": request.cached_content}
    wrapped = {**{key: value for key, value in around.items() if value}, "request": request.body}
    is_whole = same and not request.headers and not request.cached_content
    return (dump_json(request.body if is_whole else wrapped, indent=2) + "\n").encode()


def _refusal(estimator: Estimator, path: Path, sources: Sequence[Path], opened: Opened | None) -> str | None:
    """Says what the file at `path` is, unless it is an earlier result, which may be replaced.

    `opened` is None for a log. An earlier result cannot be told from somebody's real log, so both are refused.
    """
    if is_input(path, sources):
        return "the input"
    if not opened:
        return "in use"
    with suppress(WorkbenchError):
        other = open_file(estimator, path, opened.layout.request.model)
        # Any text opens as a prompt, but only JSON can be an earlier result.
        if other.is_layout == opened.is_layout and path.read_bytes().lstrip().startswith(b"{"):
            return None
    return f"not a {'layout' if opened.is_layout else 'request'}"


def _print_report(result: Optimisation, shows_diff: bool = True, after: str = "After") -> None:
    say("Changes" if result.changes else "Nothing to change.", bold=True)
    for number, change in enumerate(result.changes, 1):
        role = " (a change of role)" if changes_role(change) else ""
        say(f"{number:>3}. {one_line(words(change))}{role}", "yellow" if role else None)
    for note in result.notes:
        say(f"     {one_line(words(note))}")
    say()
    if shows_diff and (lines := preview(result.before.layout, result.layout)):
        for kind, text in lines:
            say_diff_line(kind, "… " if kind == "@" else f"{kind} ", text)
        say()
    old, new = (result.before, result.cost_before), (result.after, result.cost_after)
    for name, (each, replayed) in ({"Before": old, after: new} if result.changes else {"Now": new}).items():
        # A fix can make the typical call of a log dearer and the whole log cheaper, so this is the mean.
        cost, calls = (replayed.cost, replayed.calls) if replayed.from_log else (each.cost, 1)
        price = f" · {figures.per_thousand(cost.input / calls)}" if cost and not each.rejected else ""
        say(f"{name:<7}{one_line(headline(each, replayed))}{price}")
    if result.changes and not result.before.rejected:
        say(saving_sentence(saving_of(result)), "green")
    if left := [each for each in remaining(result) if not each.dismissed]:
        print_findings(left)
    print_questions(result.after)

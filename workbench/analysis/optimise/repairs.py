"""The smallest edits that get a request's breakpoints accepted and its cache key to stay the same."""

from workbench.analysis.next_call import Basis
from workbench.analysis.optimise.draft import Draft
from workbench.cache.prepare import prepare
from workbench.cache.prompt import Origin, Prompt, Rejection
from workbench.core.cause import Cause
from workbench.core.errors import Refused
from workbench.core.layout import Layout
from workbench.core.tree import drop, get, put
from workbench.dialects.base import is_cache_point
from workbench.dialects.block_edits import delete
from workbench.dialects.markers import cannot_mark, clear_marker, set_marker
from workbench.dialects.render import render
from workbench.dialects.text_edits import set_body


def repair_breakpoints(draft: Draft) -> None:
    """Until none is at fault, or the fault lies with a pinned block."""
    prompt = draft.start.prompt
    while fault := next((each for each in prompt.rejections if each.cause is Cause.INVALID_BREAKPOINT), None):
        try:
            layout, done = _repaired(draft, prompt, fault)
        except Refused as refusal:
            draft.notes.append(f"{fault.message}. {refusal}.")
            return
        draft.record(layout, f"{done}. {fault.message}.")
        prompt = prepare(render(layout, draft.start.sample), prompt.rules)


def _repaired(draft: Draft, prompt: Prompt, fault: Rejection) -> tuple[Layout, str]:
    layout, rules = draft.layout, prompt.rules
    points = [each for each in prompt.breakpoints if each.origin is Origin.EXPLICIT]
    automatic = bool(rules.automatic and layout.request.body.get("cache_control"))
    culprit = next((each for each in points if each.path == fault.path), None)
    if len(points) + automatic > rules.max_breakpoints and _is_sound(prompt, fault):
        # The one that adds the fewest tokens to its neighbour is missed least. The last always stays.
        sizes = [prompt.ends[each.index] for each in points]
        free = [position for position, each in enumerate(points[:-1]) if not layout.note(each.index).pinned]
        gaps = {position: sizes[position + 1] - sizes[position] for position in free}
        least = min(free, key=lambda each: (sizes[each] >= rules.minimum, gaps[each]), default=None)
        culprit = points[-1 if least is None else least]
    elif culprit is None:
        return set_body(layout, drop(layout.request.body, ("cache_control",))), "Removed top-level cache_control"
    elif _is_sound(prompt, fault) and culprit.lifetime != rules.lifetimes[0] and not layout.note(culprit.index).pinned:
        shortest = rules.lifetimes[0]
        done = f"Shortened the breakpoint after {draft.title(culprit.index)} to {shortest.label}"
        return set_marker(layout, culprit.index, rules, shortest), done
    if layout.note(culprit.index).pinned:
        raise Refused(f"{draft.title(culprit.index)} is pinned, so its breakpoint was left")
    alone = is_cache_point(layout.outline.blocks[culprit.index].value)
    done = f"Removed the breakpoint after {draft.title(culprit.index)}"
    return (delete if alone else clear_marker)(layout, culprit.index), done


def _is_sound(prompt: Prompt, fault: Rejection) -> bool:
    """Whether the marker at fault could stand where it is, were it the only one."""
    if fault.index is None:
        return bool(prompt.rules.automatic)
    return bool(prompt.outline.blocks[fault.index].fields) and not cannot_mark(
        prompt.outline, fault.index, prompt.rules
    )


def steady_cache_key(draft: Draft) -> None:
    source = next((each for each in draft.start.call.sources if each.basis is Basis.CACHE_KEY), None)
    if source is None or not source.path or not source.span:
        return
    body, (start, end) = draft.layout.request.body, source.span
    key = get(body, source.path)
    if steady := (key[:start].rstrip("-_:/. ") + key[end:]).strip("-_:/. "):
        sentence = f"Cut prompt_cache_key to “{steady}”, the part that stays the same."
        draft.record(set_body(draft.layout, put(body, source.path, steady)), sentence)
    else:
        sentence = "Removed prompt_cache_key, which was new on every call."
        draft.record(set_body(draft.layout, drop(body, source.path)), sentence)

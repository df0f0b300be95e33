"""The words for what a log's calls showed about a prompt."""

from workbench.layout.learning import Learned
from workbench.report.sentences import Sentences

_TOOLS_NAMED = 5


def _no_requests(calls: int) -> str:
    holds = "none of its calls has a whole request that was accepted" if calls else "it has no calls"
    return f"no layout can be learned from this log, as {holds}. `workbench capture` records requests"


def _tools_vary(names: tuple[str, ...]) -> str:
    more = f" and {len(names) - _TOOLS_NAMED} more" if len(names) > _TOOLS_NAMED else ""
    return f"These tools are missing or different in some calls: {', '.join(names[:_TOOLS_NAMED])}{more}."


SENTENCES: Sentences = {
    Learned.NO_REQUESTS: _no_requests,
    Learned.ONE_CALL: "This prompt has only one call, which cannot show what changes. Add a second.",
    Learned.FEW_CALLS: "{calls:plural call} show what differs between them. More would show how often it changes.",
    Learned.LEFT_OUT: "Left out: {calls:count} of {of:plural call} that failed, were cut short or fit no prompt.",
    Learned.EDITED: "The text of {name} changed at {call:call}. That looks like an edit, so it counts as fixed.",
    Learned.TOOLS_VARY: _tools_vary,
    Learned.SETTING: "A and B differ in {name}, which is not text. The layout keeps the value of its first sample.",
}

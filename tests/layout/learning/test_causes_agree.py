"""Design, opened from Traffic, shows the cause that was found there."""

from collections import Counter

import pytest

from tests.builders import ESTIMATOR, words
from tests.layout.layouts import body_of
from tests.layout.learning.logs import CLAUDE, reports_of
from workbench.core.cause import Cause
from workbench.layout.findings import find
from workbench.layout.inspection import inspect
from workbench.layout.learning import learn
from workbench.report.findings import detail

SYSTEM, AUTOMATIC = words(1500, "system"), {"cache_control": {"type": "ephemeral"}}
OPENAI = ("chat", "gpt-5.2")


def turns(conversation, turn, size=12):
    return [words(size, f"{conversation}/{step}") for step in range(2 * turn + 1)]


def wrapped(route, **extra):
    def body(conversation, turn):
        *history, question = turns(conversation, turn)
        wrapper = f"Page: /p/{conversation}-{turn}\n\n<question>{question}</question>\n\n# Rules\n{words(900, 'rules')}"
        return body_of(route, SYSTEM, [*history, wrapper], **extra)

    return body


def window(conversation, turn):
    return body_of(CLAUDE, SYSTEM, turns(conversation, turn + 2, 300)[-5:], **AUTOMATIC)


def keyed(conversation, turn):
    return body_of(OPENAI, SYSTEM, turns(conversation, turn), prompt_cache_key=f"{conversation}/{turn}")


def opened(body, calls=2):
    reports = reports_of([body(at, turn) for at in range(8) for turn in range(calls)])
    [prompt] = learn(ESTIMATOR, reports, "log")
    return reports, inspect(ESTIMATOR, prompt.layout)


@pytest.mark.parametrize("body", [wrapped(CLAUDE, **AUTOMATIC), wrapped(OPENAI), window, keyed])
def test_the_costliest_cause_in_traffic_is_a_finding(body):
    reports, inspection = opened(body)
    lost = Counter()
    for each in reports:
        lost[each.cause] += each.lost_tokens
    [(cause, _)] = lost.most_common(1)
    [finding] = [each for each in find(inspection) if each.diagnosis.cause is cause]
    assert finding.fails and "of the 16 calls missed for this reason" in detail(finding)


def test_a_wrappers_variables_are_shown_and_its_finding_goes_once_it_is_fixed():
    _, inspection = opened(wrapped(OPENAI))
    assert [each.name for each in inspection.variables] == ["page", "question"]
    [finding] = [each for each in find(inspection) if each.diagnosis.cause is Cause.TEXT_EDIT]
    assert finding.variables == ("page", "question")
    assert Cause.TEXT_EDIT not in [each.diagnosis.cause for each in find(inspect(ESTIMATOR, finding.fix.layout))]


def test_a_deploy_is_no_finding():
    def body(conversation, turn):
        return body_of(OPENAI, f"Be {'kind' if conversation < 4 else 'brief'}.\n{SYSTEM}", turns(conversation, turn))

    reports, inspection = opened(body)
    assert Cause.TEXT_EDIT in [each.cause for each in reports]
    assert find(inspection) == ()


@pytest.mark.parametrize(
    ("calls", "certain"), [([(1, 0), (1, 0)], False), ([(1, 0), (1, 1), (1, 2)], False), ([(1, 0), (2, 0)], True)]
)
def test_a_repeat_or_one_short_conversation_gives_no_certain_all_clear(calls, certain):
    [prompt] = learn(ESTIMATOR, reports_of([body_of(OPENAI, SYSTEM, turns(*each)) for each in calls]), "log")
    assert inspect(ESTIMATOR, prompt.layout).certain is certain


def test_a_tool_that_comes_and_goes_is_one_finding_with_the_cause_from_traffic():
    def body(conversation, turn):
        tools = [("find", "Finds."), *[("refund", "Refunds.")] * (turn % 2)]
        return body_of(CLAUDE, f"{SYSTEM} {conversation}", turns(conversation, turn), tools, **AUTOMATIC)

    causes = [each.diagnosis.cause for each in find(opened(body, calls=4)[1])]
    assert (causes.count(Cause.TOOL_SET), causes.count(Cause.TOOL_EDIT)) == (1, 0)

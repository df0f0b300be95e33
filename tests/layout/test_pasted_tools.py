import pytest

from tests.builders import claude, layout_of, tool, user
from workbench import Session
from workbench.core.block import Section
from workbench.core.errors import Refused
from workbench.dialects.registry import FORMATS
from workbench.layout.convert import convert
from workbench.layout.convert.pasted_tools import add_tools, is_tool_list
from workbench.report.sentences import words

SCHEMA = {"type": "object", "properties": {"zip": {"type": "string"}, "city": {"type": "string"}}}
CAPITALS = {"type": "OBJECT", "properties": {"zip": {"type": "STRING"}, "city": {"type": "STRING"}}}
NAMED = {"name": "weather", "description": "Gets it."}
LISTS = {
    "anthropic": [{**NAMED, "input_schema": SCHEMA}],
    "chat": {"tools": [{"type": "function", "function": {**NAMED, "parameters": SCHEMA}}]},
    "old chat": {"functions": [{**NAMED, "parameters": SCHEMA}]},
    "responses": [{"type": "function", **NAMED, "parameters": SCHEMA}],
    "gemini": [{"functionDeclarations": [{**NAMED, "parameters": CAPITALS}]}],
    "converse": {
        "toolConfig": {
            "tools": [{"toolSpec": {**NAMED, "inputSchema": {"json": SCHEMA}}}, {"cachePoint": {"type": "default"}}]
        }
    },
    "mcp": {"jsonrpc": "2.0", "id": 1, "result": {"tools": [{**NAMED, "inputSchema": SCHEMA}]}},
    "one tool": {**NAMED, "inputSchema": SCHEMA},
}


@pytest.fixture
def estimator():
    return Session().estimator


@pytest.fixture
def layout():
    return layout_of(claude("Rules", [user("Q")], tools=[tool("find")]))


@pytest.mark.parametrize("shape", LISTS)
def test_every_shape_becomes_the_layouts_own(estimator, layout, shape):
    assert is_tool_list(LISTS[shape])
    added = add_tools(estimator, layout, 1, LISTS[shape])
    assert added.layout.request.body["tools"] == [tool("find"), {**NAMED, "input_schema": SCHEMA}]
    assert (added.added, added.repeated, added.losses) == (1, (), ())


@pytest.mark.parametrize("provider", ["openai", "gemini", "bedrock"])
def test_mcp_tools_go_into_every_dialect(estimator, layout, provider):
    served = estimator.providers[provider]
    for dialect in served.dialects:
        target = convert(estimator, layout, provider, served.models[0], dialect).layout
        outline = add_tools(estimator, target, 1, LISTS["mcp"]).layout.outline
        assert len(outline.section(Section.TOOLS)) == 2
        assert FORMATS[dialect].new_tool("weather", "Gets it.", SCHEMA).keys() <= outline.blocks[1].value.keys()
        assert "'zip': {'type': 'string'}, 'city'" in str(outline.blocks[1].value)


def test_tools_in_the_layouts_dialect_stay_as_they_are(estimator, layout):
    own = [{"input_schema": SCHEMA, "name": "z", "defer_loading": True}, {"type": "web_search_20250305", "name": "web"}]
    assert str(add_tools(estimator, layout, 0, own).layout.request.body["tools"][:2]) == str(own)


def test_what_cannot_be_carried_over_is_named(estimator, layout):
    added = add_tools(
        estimator, layout, 1, [{**NAMED, "inputSchema": SCHEMA, "title": "Weather"}, {"googleSearch": {}}]
    )
    assert added.added == 1
    assert "title" in words(added.losses[0]) and "not a plain function" in words(added.losses[1])


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ([tool("find")], "here already: find"),
        ([tool("new"), 3], "Item 2"),
        ([{"input_schema": SCHEMA}], "Item 1"),
        ([{"name": 7, "inputSchema": SCHEMA}], "Item 1"),
        ([user("Hello")], "Item 1"),
        ({"tools": []}, "no tools"),
        ({"a": 1}, "no tools"),
    ],
)
def test_bad_input_is_refused_with_its_cause(estimator, layout, value, reason):
    with pytest.raises(Refused, match=reason):
        add_tools(estimator, layout, 1, value)


@pytest.mark.parametrize("value", [claude("S", [user("Q")], tools=[tool("a")]), [user("Q")], [], 3, {"request": {}}])
def test_other_json_is_not_taken_for_tools(value):
    assert not is_tool_list(value)

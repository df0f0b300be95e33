import json

import pytest

from tests.files.templates.samples import RULES, opened, texts, variables
from workbench.core.errors import WorkbenchError
from workbench.dialects.render import sample_values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Help {{ customer_name }} with {{question}}.", {"customer_name": "user", "question": "call"}),
        ("Today is {today}. It is {now:%H}.", {"today": "day", "now": "call"}),
        ("You work for ${company}.", {"company": "tenant"}),
        ("고객 {고객명} 님의 질문: {질문}", {"고객명": "user", "질문": "call"}),
        ("Sum up {{$input}}", {"input": "call"}),
        ('Answer as {"name": "x", "tags": {"a": 1}} or {} about {topic}.', {"topic": "call"}),
        ('Answer as {{"name": "x"}} about {topic}.', {"topic": "call"}),
        (r"Write \frac{a}{b} and x^{n} in TeX.", {}),
        ("Help {{user}} in {{language}}. Fetch /items/{id}.", {"user": "user", "language": "user"}),
        ("Hello {{ user.name | title }}, {{user.name|title}}", {"user_name": "user"}),
    ],
)
def test_placeholders_become_variables_with_a_guessed_rate(text, expected):
    assert variables("prompt.md", text) == expected


@pytest.mark.parametrize("name", ["prompts.toml", "Bot.java", "main.GO"])
def test_a_language_with_no_reader_is_not_taken_for_one_prompt(name):
    with pytest.raises(WorkbenchError, match="file cannot be read"):
        opened(name, f'system = """It is {{now}}.\n\n{RULES}"""\n')


def test_literal_reads_braces_as_text():
    assert texts("prompt.j2", "Hello {{ name }} {% if", literal=True) == [("system", "Hello {{ name }} {% if")]
    assert variables("prompt.md", "Hello {name}", literal=True) == {}


def test_a_placeholder_in_a_request_stays_text():
    body = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello {{name}}"}]}
    assert variables("request.json", json.dumps(body)) == {}


def test_a_jinja_loop_or_condition_is_one_variable_and_a_comment_is_no_text():
    template = (
        "{# A note #}\n{% set day = now.date() %}\nIt is {{ day }}.\n"
        "{%- for hit in hits %}\n- {{ hit.text }}{% if hit.new %} (new){% endif %}\n{%- endfor %}\n"
        "{% if vip %}Be quick.{% else %}Be kind.{% endif %}\n{% raw %}{{ kept }}{% endraw %}"
    )
    layout = opened("a.j2", template).layout
    assert layout.outline.blocks[0].text == "It is {{day}}.\n{{hits}}\n{{vip}}\n{{ kept }}"
    assert variables("a.j2", template) == {"day": "day", "hits": "call", "vip": "user"}
    assert [sample_values(layout, each)["vip"] for each in "AB"] == ["Be quick.", "Be kind."]


def test_handlebars_blocks_and_partials():
    template = (
        "{{!-- note --}}\n{{#each docs}}* {{this}}{{/each}}\n{{^member}}Sign in.{{/member}} {{{raw}}} {{> footer}}"
    )
    assert list(variables("a.hbs", template)) == ["docs", "member", "raw", "footer"]
    assert "Unknown without running the program: footer (line 3)." in opened("a.hbs", template).notices


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.j2", "One\nTwo {{ x + }}\n", "broken template at line 2: unexpected 'end of print statement'"),
        ("a.md", "One\r\n{% if x %}\r\n{% endfor %}", "broken template at line 3: .*endif"),
        ("a.hbs", "One\n{{#if x}}\nTwo", r"line 2: \{\{#if\}\} is never closed"),
        ("a.mustache", "{{#a}}\n{{/b}}", r"line 2: \{\{/b\}\} closes a block, but \{\{/a\}\} must come first"),
        ("a.py", "x = 1\ndef f(:\n", "broken Python at line 2"),
        ("a.yaml", "a: 1\nb: [\n c: }", "broken YAML at line 3"),
        ("a.prompty", "---\nname: a\nmodel: [}\n---\nsystem:\nHi", "broken YAML at line 3"),
        ("a.ts", "const a = 1;\nconst prompt = `You are", "literal at line 2 is never closed"),
        ("a.yaml", "a: 1\nsystem: |\n  You are a careful harbour clerk.\n  {% if %}\n", "broken template at line 4"),
        ("a.py", "import os\nprint(os.name)\n", "no prompt is written out in this file"),
    ],
)
def test_bad_syntax_gets_its_line_and_cause(name, text, message):
    with pytest.raises(WorkbenchError, match=message):
        opened(name, text)


def test_prompty_has_its_model_roles_and_samples():
    text = (
        "---\nmodel:\n  configuration:\n    name: gpt-4o\nsample:\n  guest: Ada\n---\n"
        "system:\nGreet {{guest}}.\n{% for t in turns %}\n{{t.role}}:\n{{t.text}}\n{% endfor %}\n"
        "\n# user:\n{{question}}\n"
    )
    layout = opened("a.prompty", text).layout
    assert texts("a.prompty", text) == [("system", "Greet {{guest}}."), ("user", "{{turns}}"), ("user", "{{question}}")]
    assert (layout.request.model_id, sample_values(layout)["guest"]) == ("gpt-4o", "Ada")


def test_dotprompt_has_its_roles():
    text = '---\nmodel: googleai/gemini-2.5-flash\n---\n{{role "system"}}\nBe brief.\n{{role "user"}}\n{{question}}'
    assert texts("a.prompt", text) == [("system", "Be brief."), ("user", "{{question}}")]
    assert opened("a.prompt", text).layout.request.dialect.label.startswith("Gemini")


def test_yaml_and_json_list_their_prompts():
    data = {
        "version": "1",
        "triage": {"model": "gpt-4o", "user": "Sort this: {ticket}", "system": "You sort tickets for a harbour."},
        "greeting_prompt": "Greet the skipper {name} and say nothing else.",
        "chat": [{"role": "system", "content": "You keep the harbour's log."}, {"role": "user", "content": "{entry}"}],
    }
    for name in ("a.json", "a.yaml"):
        prompts = opened(name, json.dumps(data, indent=1)).template.file.prompts
        assert [(each.name, each.model, len(each.texts)) for each in prompts] == [
            ("triage", "gpt-4o", 2),
            ("greeting_prompt", None, 1),
            ("chat", None, 2),
        ]


def test_yaml_aliases_are_not_expanded():
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    text = "\n".join(["a0: &a0 x", *rows, "prompt: You keep the log of a small harbour."])
    assert len(opened("a.yaml", text).template.file.prompts) == 1


def test_python_call_with_its_constants_model_and_tools():
    source = f'''
import anthropic, datetime
MODEL = "claude-sonnet-4-5"
RULES = """{RULES}"""
TOOLS = [dict(name="tide", description="Gives " + "the tide.", input_schema={{"type": "object"}})]
open("ran", "w")

def answer(skipper, question, history):
    stamp = datetime.date.today()
    system = f"It is {{stamp}}. You help {{skipper.name}}.\\n" + RULES
    return client.messages.create(
        model=MODEL, max_tokens=9, tools=TOOLS, system=system, timeout=3,
        messages=[*history, {{"role": "user", "content": question}}],
    )
'''
    found = opened("bot.py", source)
    body = found.layout.request.body
    assert [each.name for each in found.template.file.prompts] == ["answer"]
    assert (body["model"], body["tools"][0]["description"]) == ("claude-sonnet-4-5", "Gives the tide.")
    assert body["system"] == "It is {{stamp}}. You help {{skipper_name}}.\n" + RULES
    assert variables("bot.py", source) == {
        "stamp": "day",
        "skipper_name": "user",
        "history": "call",
        "question": "call",
    }
    assert "Unknown without running the program: history (line 83)." in found.notices
    assert "timeout" not in body


@pytest.mark.parametrize(
    "code",
    [
        'prompt = f"You are the clerk of the harbour. Help {name}, é {{ok}}"',
        'T = "You are the clerk of the harbour. Help {name}, \\xe9 {{ok}}"\nprompt = T.format(name=who)',
        'prompt = ("You are the clerk "  # why\n   "of the harbour. Help " + name + ", é {ok}")',
        'prompt = "You are the clerk of the harbour. Help %s, é {ok}" % name',
        'prompt = "You are the clerk of the harbour."\nprompt += f" Help {name}, é {{ok}}"\nsend(system=prompt)',
        'prompt = dedent(f"""\n    You are the clerk of the harbour. Help {name}, é {{ok}}\n    """).strip()',
        'prompt = " ".join(["You are the clerk of the harbour.", f"Help {name},", "é {ok}"])',
        'prompt = Template("You are the clerk of the harbour. Help $name, é {ok}").substitute(name=who)',
        'class A:\n    ROLE = "You are the clerk of the harbour."\n'
        '    def prompt(self, name):\n        return f"{self.ROLE} Help {name}, é {{ok}}"',
    ],
)
def test_python_builds_one_text_in_many_ways(code):
    assert texts("a.py", code) == [("system", "You are the clerk of the harbour. Help {{name}}, é {ok}")]
    assert len(opened("a.py", code).template.file.prompts) == 1


def test_python_lists_its_prompts_and_leaves_out_docstrings_and_sql():
    source = f'''"""{RULES}"""
GREETING_PROMPT = "Greet the skipper {{name}} and say nothing else."
QUERY_TEMPLATE = "SELECT name, berth, length FROM boats WHERE berth = 1"
chain = ChatPromptTemplate.from_messages([("system", "You keep the harbour's log."), ("human", "{{entry}}")])
'''
    assert [each.name for each in opened("a.py", source).template.file.prompts] == ["GREETING_PROMPT", "chain"]


def test_what_is_joined_ahead_of_a_javascript_literal_is_unknown():
    source = f'const prompt = "Customer: " + customer + "\\n" + `{RULES}`;'
    assert variables("a.js", source) == {"customer": "user"}
    assert "Unknown without running the program: customer (line 1)." in opened("a.js", source).notices


def test_typescript_literals_with_their_constants():
    source = (
        "// A ` in a comment\nconst RULES = `Check the \\`lines\\` of every boat that leaves.`;\n"
        "export function systemPrompt(user: User) {\n"
        "  return `Help ${user.name}.\\n${RULES}\n${docs.map((d) => `- ${d.text}`).join('')}`;\n}\n"
        'generateText({ model: openai("gpt-4o") });'
    )
    expected = "Help {{user_name}}.\nCheck the `lines` of every boat that leaves.\n{{docs}}"
    found = opened("a.ts", source)
    assert texts("a.ts", source) == [("system", expected)]
    assert (found.template.name, found.layout.request.model_id) == ("systemPrompt", "gpt-4o")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.j2", "Help {{ name }}.\n{% if vip %}\nBe quick.\n{% endif %}\n"),
        ("a.prompty", "---\nmodel: gpt-4o\n---\nsystem:\nBe brief.\nuser:\n{{question}}\n"),
        ("a.py", 'PROMPT = f"""You are the harbour clerk.\nHelp {name}."""\n'),
        ("a.yaml", "system: |\n  You are the harbour clerk.\n  Help {name}.\n"),
    ],
)
def test_a_file_saved_on_windows_reads_the_same(name, text, encoding):
    assert texts(name, text.replace("\n", "\r\n").encode(encoding)) == texts(name, text)


def test_braces_in_an_example_of_code_are_text():
    text = 'Help {name}.\n```python\nprint(f"{total} boats")\n```\nReview this:\n```python\n{code}\n```\n'
    assert list(variables("a.md", text)) == ["name", "code"]


def test_a_parameters_default_is_a_prompt():
    found = opened("a.py", 'def desk(model, system_prompt="You are the clerk of a harbour office.", *, n=1): ...')
    assert found.template.name == "system_prompt"


def test_deep_handlebars_get_a_message():
    with pytest.raises(WorkbenchError, match="nested too deeply"):
        opened("a.hbs", "{{#if a}}" * 3000 + "x" + "{{/if}}" * 3000)


def test_dotprompt_roles_may_have_spaces_in_their_braces():
    text = '---\nmodel: openai/gpt-4o\n---\n{{ role "system" }}\nBe brief.\n{{ role "user" }}\n{{question}}\n'
    assert texts("a.prompt", text) == [("system", "Be brief."), ("user", "{{question}}")]


def test_a_lone_carriage_return_ends_a_line_and_stays():
    data = b'import os\r\rPROMPT = f"""You are the clerk of the harbour.\rHelp {name}.\n"""\r'
    file = opened("a.py", data).template.file
    assert texts("a.py", data) == [("system", "You are the clerk of the harbour.\nHelp {{name}}.\n")]
    assert file.edited(file.buffer.text).data == data

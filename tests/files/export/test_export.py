"""The generated code is run against a server on loopback, which records what arrives."""

import json
import os
import re
import runpy
import shutil
import subprocess
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.builders import ESTIMATOR, claude, layout_of, text, tool, user
from tests.dialect_names import Dialects
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Note, Span, Variable
from workbench.dialects.render import render, render_to_send
from workbench.files.export import Form, export
from workbench.files.importing import open_bytes
from workbench.files.layout_file import dump_layout, load_layout
from workbench.layout.convert import convert

AWKWARD = (
    'It\'s "so" \\n C:\\ $(echo run) `echo run` ${HOME} %s {x} \'\'\'"""\nJSON\n한국어 😀\r\n\x1b[31m\u202e\t\\\n\n'
)
NAMES = ("PATH", "class", "고객 이름")
CLAUDE = "claude-sonnet-4-6"
ROUTES = [
    ("anthropic", CLAUDE, Dialects.ANTHROPIC, "/v1/messages", "ANTHROPIC_API_KEY"),
    ("openai", "gpt-5.6-sol", Dialects.OPENAI_CHAT, "/chat/completions", "OPENAI_API_KEY"),
    ("openai", "gpt-5.6-sol", Dialects.OPENAI_RESPONSES, "/responses", "OPENAI_API_KEY"),
    ("gemini", "gemini-2.5-flash", Dialects.GEMINI, "/models/gemini-2.5-flash:generateContent", "GEMINI_API_KEY"),
    ("gemini", "gemini-2.5-flash", Dialects.GEMINI_INTERACTIONS, "/interactions", "GEMINI_API_KEY"),
    ("bedrock", "nova:0", Dialects.BEDROCK_CONVERSE, "/model/nova%3A0/converse", "AWS_BEARER_TOKEN_BEDROCK"),
    ("bedrock", CLAUDE, Dialects.ANTHROPIC, f"/model/{CLAUDE}/invoke", "AWS_BEARER_TOKEN_BEDROCK"),
    ("vertex", CLAUDE, Dialects.ANTHROPIC, f"/publishers/anthropic/models/{CLAUDE}:rawPredict", "VERTEX_ACCESS_TOKEN"),
    ("openrouter", "a/b", Dialects.OPENAI_CHAT, "/chat/completions", "OPENROUTER_API_KEY"),
]
CODE = (Form.CURL, Form.PYTHON, Form.TYPESCRIPT)


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers, body))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs code with its provider's variables pointing at the server, and gives what arrived."""
    server = HTTPServer(("127.0.0.1", 0), Recorder)
    server.seen = []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def run(layout, form, key_variable="ANTHROPIC_API_KEY", sample=None):
        code = export(ESTIMATOR, layout, form, sample)
        (base_variable,) = set(re.findall(r"[A-Z]+_BASE_URL", code))
        monkeypatch.setenv(base_variable, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv(key_variable, "test-key")
        monkeypatch.setenv("no_proxy", "*")
        path = tmp_path / f"code{form.suffix}"
        path.write_bytes(code.encode())
        if form is Form.PYTHON:
            runpy.run_path(str(path), run_name="__main__")
        elif shutil.which("sh") and shutil.which("curl"):
            subprocess.run(["sh", path], check=True, env=os.environ, capture_output=True)
        else:
            pytest.skip("needs sh and curl")
        return server.seen.pop()

    yield run
    server.shutdown()
    server.server_close()


def awkward_layout(variables=True):
    question = "".join(f"{{{{{name}}}}}" for name in NAMES) + AWKWARD + "{{class}}"
    layout = layout_of(claude([text(AWKWARD, marked=True)], [user(question)], tools=[tool("find", AWKWARD)], top_p=0.5))
    if not variables:
        return layout
    spans = tuple(Span(*found.span(), found[1]) for found in re.finditer("{{(.+?)}}", question))[:3]
    values = tuple(Variable(name, values={"A": "a", "B": name + AWKWARD}) for name in NAMES)
    return replace(layout, variables=values).with_note(2, Note(spans=spans))


def in_order(body):
    """The SDKs put the outermost keys in their own order, which no cache sees."""
    return {key: json.dumps(value) for key, value in body.items()}


@pytest.mark.parametrize(("provider", "model", "dialect", "path", "key_variable"), ROUTES)
@pytest.mark.parametrize("form", [Form.CURL, Form.PYTHON])
@pytest.mark.parametrize("variables", [True, False])
def test_the_code_sends_the_render(run, provider, model, dialect, path, key_variable, form, variables):
    layout = convert(ESTIMATOR, awkward_layout(variables), provider, model, dialect).layout
    seen_path, headers, body = run(layout, form, key_variable, "B")
    assert (seen_path, in_order(body)) == (path, in_order(render(layout, "B").request.body))
    assert (
        headers["x-goog-api-key"] == "test-key"
        if provider == "gemini"
        else headers["Authorization"] == "Bearer test-key"
    )


@pytest.mark.parametrize("form", [Form.CURL, Form.PYTHON])
def test_a_long_prompt_and_the_caching_headers_arrive(run, form):
    layout = layout_of(
        claude("A line.\n" * 30_000), headers={"anthropic-beta": "it's $(x)", "x-session-id": "a\r\nb: c"}
    )
    _, headers, body = run(layout, form)
    assert body == layout.request.body
    assert (headers["anthropic-beta"], headers["x-session-id"], headers["b"]) == ("it's $(x)", None, None)


def with_optional_blocks(system, provider, model, dialect, marked=(-1,)):
    """Sample A fills both variables, B neither, and C only the second."""
    blocks = [text(each, marked=at - len(system) in marked) for at, each in enumerate(system)]
    layout = layout_of(claude(blocks, [user("Hello")]))
    for index, each in enumerate(system):
        layout = layout.with_note(index, Note(spans=(Span(0, 5, each[2]),) * each.startswith("{{")))
    values = {"a": {"A": AWKWARD, "B": "", "C": " \n"}, "b": {"A": "# b", "B": "", "C": "b"}}
    layout = replace(
        layout, variables=tuple(Variable(name, values=each) for name, each in values.items()), samples=tuple("ABC")
    )
    return convert(ESTIMATOR, layout, provider, model, dialect).layout


@pytest.mark.parametrize(("provider", "model", "dialect", "path", "key_variable"), [*ROUTES[:4], ROUTES[5]])
@pytest.mark.parametrize("form", [Form.CURL, Form.PYTHON])
@pytest.mark.parametrize("system", [["{{a}}"], ["{{a}}", "{{b}}"], ["{{b}}", "Be kind.", "{{a}}"]], ids=len)
def test_a_block_whose_variable_is_blank_is_left_out(run, provider, model, dialect, path, key_variable, form, system):
    layout = with_optional_blocks(system, provider, model, dialect)
    for sample in layout.samples:
        assert run(layout, form, key_variable, sample)[2] == render_to_send(layout, sample).request.body


@pytest.mark.parametrize("form", [Form.CURL, Form.PYTHON])
@pytest.mark.parametrize("system", [["Be kind.", "{{a}}", "{{b}}"], ["{{a}}", "{{b}}", "Be kind."]])
def test_a_cache_point_that_would_close_no_text_is_left_out(run, form, system):
    layout = with_optional_blocks(system, "bedrock", CLAUDE, Dialects.BEDROCK_CONVERSE, marked=(-3, -1))
    for sample in layout.samples:
        assert run(layout, form, "AWS_BEARER_TOKEN_BEDROCK", sample)[2] == render_to_send(layout, sample).request.body


def test_typescript_leaves_a_blank_block_out_and_hands_its_breakpoint_back():
    code = export(ESTIMATOR, with_optional_blocks(["Be kind.", "{{a}}"], *ROUTES[0][:3]), Form.TYPESCRIPT)
    assert '...(a.trim() ? {} : {cache_control: {type: "ephemeral"}})' in code
    assert '...(a.trim() ? [{type: "text", text: a, cache_control: {type: "ephemeral"}}] : [])' in code


def test_variables_are_parameters(tmp_path):
    path = tmp_path / "code.py"
    path.write_text(export(ESTIMATOR, awkward_layout(), Form.PYTHON), encoding="utf-8")
    request = runpy.run_path(str(path))["build_request"](PATH="1", class_2="2", value="3")
    assert request["messages"][0]["content"] == "123" + AWKWARD + "{{class}}"


@pytest.mark.parametrize("form", Form)
def test_nothing_in_the_output_can_steer_a_terminal(form):
    assert not re.search("[\x1b\r\u202e]", export(ESTIMATOR, awkward_layout(), form, "B"))


@pytest.mark.parametrize("form", CODE)
@pytest.mark.parametrize("chosen", [None, "anthropic"])
@pytest.mark.parametrize("host", ["other.example", "api.anthropic.com.other.example", "other.openai.azure.com"])
def test_a_host_in_a_file_is_never_in_the_code(form, chosen, host):
    code = export(ESTIMATOR, layout_of(claude(), url=f"https://{host}/v1/messages", provider=chosen), form)
    assert "other." not in code
    assert ("ANTHROPIC_API_KEY" in code) == ("https://api.anthropic.com" in code) == bool(chosen)


@pytest.mark.parametrize("form", CODE)
def test_a_regional_host_is_not_swapped_for_the_usual_one(form):
    code = export(
        ESTIMATOR, layout_of({"model": "gpt-4o", "input": "Hi"}, url="https://eu.api.openai.com/v1/responses"), form
    )
    assert "OPENAI_BASE_URL" in code
    assert "openai.com" not in code


def test_a_model_cannot_leave_its_place_in_the_url(run):
    layout = layout_of({"model": '../x?"$(y)', "contents": "Hi"})
    assert run(layout, Form.CURL, "GEMINI_API_KEY")[0] == "/models/..%2Fx%3F%22%24%28y%29:generateContent"
    with pytest.raises(WorkbenchError, match="names no model"):
        export(ESTIMATOR, layout_of({"contents": "Hi"}), Form.CURL)


def test_an_mcp_token_stays_in_the_request_alone():
    body = claude("Rules", mcp_servers=[{"type": "url", "name": "shop", "authorization_token": "mcp-secret"}])
    opened = open_bytes(ESTIMATOR, json.dumps(body).encode(), "pasted")
    assert "credentials" in opened.notices[0]
    assert json.loads(export(ESTIMATOR, opened.layout, Form.JSON)) == body
    for written in (dump_layout(opened.layout).decode(), *(export(ESTIMATOR, opened.layout, form) for form in CODE)):
        assert "shop" in written
        assert "mcp-secret" not in written


@pytest.mark.parametrize("form", [Form.CURL, Form.PYTHON])
def test_code_reads_removed_secrets_from_the_environment(run, form, monkeypatch):
    def body(path, token):
        server = {"type": "mcp", "server_label": "my shop", "server_url": f"https://a.example/s/{path}/mcp"}
        tools = [{**server, "headers": {"Authorization": f"Bearer {token}"}}]
        return {"model": "gpt-5", "input": "It says key-removed.", "tools": tools}

    layout = load_layout(dump_layout(layout_of(body("old", "old"))))
    monkeypatch.setenv("WORKBENCH_SECRET_MY_SHOP_SERVER_URL", "Zq7")
    with pytest.raises((KeyError, subprocess.CalledProcessError)):
        run(layout, form, "OPENAI_API_KEY")
    monkeypatch.setenv("WORKBENCH_SECRET_MY_SHOP_AUTHORIZATION", 'a"$b')
    assert run(layout, form, "OPENAI_API_KEY")[2] == body("Zq7", 'a"$b')
    assert '"Bearer " + env("WORKBENCH_SECRET_MY_SHOP_AUTHORIZATION")' in export(ESTIMATOR, layout, Form.TYPESCRIPT)


def test_the_curl_opens_again():
    layout = awkward_layout(variables=False)
    request = open_bytes(ESTIMATOR, export(ESTIMATOR, layout, Form.CURL).encode(), "pasted").layout.request
    assert (request.body, request.url) == (layout.request.body, "https://api.anthropic.com/v1/messages")


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize("extra", [{}, {"2": 10**30, "1": 1, "__proto__": {"`${a}`": 1}}])
def test_the_typescript_builds_the_render(extra):
    layout = awkward_layout()
    request = replace(layout.request, body={**layout.request.body, "metadata": extra})
    layout = replace(layout, outline=replace(layout.outline, request=request))
    code = export(ESTIMATOR, layout, Form.TYPESCRIPT, "B")
    # Without its types it is JavaScript. `fetch` is replaced by an echo.
    script = re.sub(r": (\{ PATH: string.*?\}|Promise<string>|string|object(?:\[\])?)", "", code)
    echo = "globalThis.fetch = async (_, { body }) => new Response(body);\n"
    environment = {**os.environ, "ANTHROPIC_API_KEY": "test-key"}
    done = subprocess.run(
        ["node", "-"], input=(echo + script).encode(), env=environment, capture_output=True, check=True
    )
    assert json.dumps(json.loads(done.stdout)) == json.dumps(render(layout, "B").request.body)


def test_a_detected_clock_is_a_parameter_and_not_frozen_into_the_code(tmp_path):
    def body(now):
        return claude(f"Current time: {now}\nSession ID: 3f2b8c1e-77aa-4d10-9b3e-0c5d6e7f8a9b\nBe brief.")

    script = tmp_path / "prompt.py"
    script.write_text(export(ESTIMATOR, layout_of(body("2026-12-31 09:41:07")), Form.PYTHON), encoding="utf-8")
    build_request = runpy.run_path(str(script))["build_request"]
    assert build_request(now="noon", session_id="3f2b8c1e-77aa-4d10-9b3e-0c5d6e7f8a9b") == body("noon")
    earlier = [{"role": "user", "content": "One"}, {"role": "assistant", "content": "Two"}]
    turns = build_request(now="noon", session_id="s", question="Three", history=earlier)["messages"]
    assert (turns[-3:-1], "Three" in str(turns[-1])) == (earlier, True)
    assert 'now="2026-12-31 09:41:07"' in script.read_text(encoding="utf-8")


def test_code_asks_for_the_old_api_version_where_a_probe_would():
    cited = claude(None, [user({**text("As it says"), "citations": [{"type": "char_location"}]})])
    assert "2023-06-01" in export(ESTIMATOR, layout_of(cited), Form.CURL)
    assert "2026-10-21" in export(ESTIMATOR, layout_of(claude()), Form.CURL)


@pytest.mark.parametrize("form", [Form.CURL, Form.PYTHON])
def test_betas_and_streaming_go_where_the_host_reads_them(run, form):
    body = claude(betas=["b"], stream=False)
    _, headers, sent = run(layout_of(body, headers={"anthropic-beta": "a"}), form)
    assert headers["anthropic-beta"] == "a,b" and "betas" not in sent
    on_bedrock = layout_of({**body, "stream": True}, provider="bedrock", headers={"anthropic-beta": "a"})
    _, headers, sent = run(on_bedrock, form, "AWS_BEARER_TOKEN_BEDROCK")
    assert sent["anthropic_beta"] == ["a", "b"] and not sent.keys() & {"stream", "betas"}


def test_python_sends_a_lone_surrogate(run):
    assert run(layout_of(claude("Cut \ud83d")), Form.PYTHON)[2]["system"] == "Cut \ud83d"


def test_typescript_keeps_a_whole_float():
    layout = layout_of(claude(tools=[{"name": "find", "input_schema": {"type": "number", "maximum": 1.0}}]))
    assert re.search(r'return `.*"maximum": 1\.0', export(ESTIMATOR, layout, Form.TYPESCRIPT), re.DOTALL)

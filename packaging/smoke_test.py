"""Tries an installed or bundled `workbench` from outside the checkout: smoke_test.py PATH_TO_WORKBENCH"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

MANUAL = "\n".join(f"Rule {number}: an order that is late by {number} days gets a call." for number in range(300))
QUESTION = {"role": "user", "content": "Where is my order?"}
REQUESTS = {
    "anthropic": {
        "model": "claude-sonnet-4-6",
        "max_tokens": 16,
        "system": [{"type": "text", "text": MANUAL, "cache_control": {"type": "ephemeral"}}],
        "messages": [QUESTION],
    },
    "openai": {"model": "gpt-4o", "messages": [{"role": "system", "content": MANUAL}, QUESTION]},
}
WINDOW_SECONDS = 60


def check(passed: object, claim: str) -> None:
    if not passed:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}")


def report(program: Path, *arguments: str) -> Any:
    done = subprocess.run([program, *arguments, "--json"], stdout=subprocess.PIPE, timeout=120, check=True)
    return json.loads(done.stdout)


def try_commands(program: Path) -> None:
    for name, body in REQUESTS.items():
        Path(f"{name}.json").write_text(json.dumps(body), encoding="utf-8")
        probe = report(program, "probe", f"{name}.json")
        first, second = probe["calls"][0], probe["calls"][-1]
        hit = probe["simulated"] and not first["observed"]["read"] and second["observed"]["read"] > 2000
        check(hit, f"a sandbox probe through the {name} SDK misses and then hits")
        check(0 < second["cost"] < first["cost"], "the hit costs less")
    check(report(program, "diff", "openai.json", "openai.json")["verdict"] == "reuses", "diff works")


def try_window(program: Path, view: str) -> None:
    """A window that is up and running stores its session, with its geometry."""
    settings = Path("home", "settings.json")
    settings.parent.mkdir(exist_ok=True)
    settings.write_text(json.dumps({"session": {"view": view}}), encoding="utf-8")
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    with subprocess.Popen([program], env=environment, stderr=subprocess.PIPE, text=True) as window:
        deadline = time.monotonic() + WINDOW_SECONDS
        while window.poll() is None and time.monotonic() < deadline and b"geometry" not in settings.read_bytes():
            time.sleep(0.2)
        window.kill()
        errors = window.communicate()[1]
    session = json.loads(settings.read_bytes())["session"]
    if fault := 'File "' in errors:
        print(errors)
    check(session.get("documents") and session["view"] == view and not fault, f"the window shows an example in {view}")


def main() -> None:
    program, start = Path(sys.argv[1]).absolute(), Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(
            WORKBENCH_HOME=str(Path(folder, "home")),
            # An empty folder: an installed copy fetches nothing, and a bundle has to use its own vocabulary.
            TIKTOKEN_CACHE_DIR=str(Path(folder, "no-vocabulary")),
            PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
        )
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "PYTHONPATH"):
            os.environ.pop(name, None)
        try:
            if program.with_name("_internal").is_dir():
                check(report(program, "vocabulary")["available"], "the bundle has the vocabulary")
            try_commands(program)
            for view in ("design", "compare", "probe", "traffic"):
                try_window(program, view)
        finally:
            os.chdir(start)


if __name__ == "__main__":
    main()

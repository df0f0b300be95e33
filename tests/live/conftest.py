"""A real llama.cpp server on loopback. The program and the model are fetched once, into `.live/`."""

import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx2
import pytest

from tests.live.small_model import write_model

STORE = Path(__file__).parents[2] / ".live"
LLAMA_CPP = "llama.cpp=9222=cpu*"
START_SECONDS = 180


def installed_server():
    prefix = STORE / "llama.cpp"
    # An interrupted install can leave the program without its libraries.
    finished = prefix / "installed"
    if not finished.exists():
        if not shutil.which("micromamba"):
            pytest.fail("The live tests install llama.cpp with micromamba, which is not on the PATH.", pytrace=False)
        shutil.rmtree(prefix, ignore_errors=True)
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run(
            ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, LLAMA_CPP], check=True
        )
        finished.touch()
    return prefix / "bin" / "llama-server"


def converted_model():
    model = STORE / "smollm2-135m-instruct.gguf"
    if not model.exists():
        with tempfile.TemporaryDirectory(dir=STORE) as scratch:
            unfinished = Path(scratch) / model.name
            write_model(unfinished, Path(scratch))
            unfinished.replace(model)
    return model


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_healthy(url):
    try:
        return httpx2.get(f"{url}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    """The server's address. It has one slot and no further store, so it remembers only the last prompt."""
    STORE.mkdir(exist_ok=True)
    port, log = free_port(), tmp_path_factory.mktemp("llama") / "server.log"
    url = f"http://127.0.0.1:{port}"
    command = [installed_server(), "--model", converted_model(), "--host", "127.0.0.1", "--port", str(port)]
    # One thread: on a busy machine two wait for each other, and are many times slower.
    command += ["--ctx-size", "2048", "--parallel", "1", "--threads", "1", "--cache-ram", "0"]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_healthy(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"llama-server did not start:\n{log.read_text()[-2000:]}", pytrace=False)
                time.sleep(0.2)
            yield url
        finally:
            server.terminate()

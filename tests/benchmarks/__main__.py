"""Speed and memory as ratios within one run: `make bench`, or `make bench ARGS="diff start"` for some parts."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import workloads
from workbench.cache import vocabulary

HERE = Path(__file__).parent
BUILD = HERE.parent.parent / "build" / "bench"
WORKBENCH = [sys.executable, "-m", "workbench"]
WINDOW = [sys.executable, "-m", "tests.benchmarks.window"]
BARE = [sys.executable, "-m", "tests.benchmarks.bare"]
FRAME = 1 / 60
RELEASE = "574f08c"


class Measure(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(command):
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as output:
        env = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "WORKBENCH_HOME": home}
        env["TIKTOKEN_CACHE_DIR"] = str(vocabulary.path().parent.resolve())
        # An installed copy has its byte code.
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        start = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], stdout=output, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    # A command exits 1 with a report when it finds a cache problem.
    if process.returncode and not (process.returncode == 1 and text):
        sys.exit(f"{command} exited {process.returncode}")
    return Measure(seconds, usage.ru_maxrss / 1024, text)


def in_turn(*commands, runs=5):
    """Each command's median after a warm-up, taken in turns so that a drifting machine treats them alike."""
    rounds = [[run(command) for command in commands] for _ in range(1 + runs)][1:]
    return [
        Measure(statistics.median(m.seconds for m in each), statistics.median(m.megabytes for m in each), "")
        for each in zip(*rounds, strict=True)
    ]


def report(what, ours, other, most, unit="ms"):
    scale = 1000 if unit == "ms" else 1
    verdict = "met" if ours / other <= most else "MISSED"
    figures = f"{ours * scale:,.1f} {unit} | {other * scale:,.1f} {unit} | {ours / other:.2f}"
    print(f"| {what} | {figures} | {most:.2g} | {verdict} |", flush=True)


def report_growth(what, large, small):
    report(f"{what}, ten times the size: time", large.seconds, small.seconds, 12)
    report(f"{what}, ten times the size: memory", large.megabytes, small.megabytes, 12, "MB")


def installed(package):
    """Returns the folder of programs of the peers' own environment."""
    python = BUILD / "peer" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", BUILD / "peer"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", package], check=True)
    return python.parent


def peer():
    return [installed("promptcachelint==0.1.0") / "python", HERE / "peer.py"]


def release():
    """The first release runs on this environment's libraries, so that only the project's own code differs."""
    folder = BUILD / RELEASE
    if not folder.exists():
        source = f"git+{HERE.parent.parent.resolve().as_uri()}@{RELEASE}"
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", folder, source], check=True)
    return ["env", f"PYTHONPATH={folder.resolve()}", sys.executable, "-P", "-m", "workbench"]


def generated(name, write):
    """Written by a child, because a process's peak memory is inherited by those that it starts."""
    path = BUILD / name
    if not path.exists():
        if (child := os.fork()) == 0:
            write(path)
            os._exit(0)
        os.waitpid(child, 0)
    return path


def pair(name, make):
    return [
        generated(f"{name}-a.json", lambda path: path.write_text(json.dumps(make()))),
        generated(f"{name}-b.json", lambda path: path.write_text(json.dumps(workloads.edited_near_the_end(make())))),
    ]


def conversations(messages):
    return pair(f"{messages}-messages", lambda: workloads.long_request(messages))


def one_line(megabytes):
    return pair(f"{megabytes}-megabyte-line", lambda: workloads.one_line_request(megabytes * 1_000_000))


def changing_blocks(blocks, kind, label):
    name = f"{blocks}-{kind}-uuids.json"
    return generated(name, lambda path: path.write_text(json.dumps(workloads.many_changing_blocks(blocks, label))))


def traffic():
    small, large = (generated(f"log-{n}.jsonl", lambda path, n=n: workloads.write_log(path, n)) for n in (1, 10))
    command = [*WORKBENCH, "traffic", "--json"]
    ours, theirs, grown = in_turn([*command, small], [*peer(), small], [*command, large], runs=3)
    report("`traffic`, 1,000 calls, 100 MB: time against the peer", ours.seconds, theirs.seconds, 1 / 10)
    report("`traffic`: memory against the peer", ours.megabytes, theirs.megabytes, 1 / 3, "MB")
    report_growth("`traffic`", grown, ours)


def transcripts():
    folder = generated("transcripts", workloads.write_transcripts)
    cachemiss = [installed("cachemiss==0.2.0") / "cachemiss", "--root", folder, "ledger", "--since", "all"]
    ours, theirs = in_turn([*WORKBENCH, "traffic", folder], cachemiss, runs=3)
    report("`traffic`, 300 transcripts of Claude Code: time against cachemiss", ours.seconds, theirs.seconds, 1)


def inspect():
    small = conversations(3)[0]
    ours, released = in_turn([*WORKBENCH, "inspect", small], [*release(), "inspect", small], runs=9)
    report("`inspect`, a small request: time against the first release", ours.seconds, released.seconds, 1 / 2)
    for command in ("inspect", "fix"):
        ours, released = in_turn(*([*program, command, conversations(5000)[0]] for program in (WORKBENCH, release())))
        report(f"`{command}`, a 10 MB request: time against the first release", ours.seconds, released.seconds, 1)
    for kind, label in (("bare", ""), ("labelled", "request ID: ")):
        files = [changing_blocks(blocks, kind, label) for blocks in (1000, 100)]
        for command in ("inspect", "fix"):
            many, few = in_turn(*([*WORKBENCH, command, "--json", file] for file in files), runs=3)
            report(f"`{command}`, 1,000 against 100 blocks with {kind} UUIDs: time", many.seconds, few.seconds, 12)


def learning():
    """Both are timed in one process, so that starting Python does not hide their growth."""
    logs = [
        generated(f"support-{n}.jsonl", lambda path, n=n: workloads.write_support_log(path, n)) for n in (5000, 50000)
    ]
    small, large = (json.loads(run([sys.executable, "-m", "tests.benchmarks.learning", log]).output) for log in logs)
    report("Learning, 5,000 calls, against `traffic`", small["learning"], small["traffic"], 1)
    report("Learning, 50,000 calls, against `traffic`", large["learning"], large["traffic"], 1)
    report("Learning, ten times the calls", large["learning"], small["learning"], 12)
    report("Learning and repairing, 5,000 calls, against `traffic`", small["both"], small["traffic"], 3)
    report("Learning and repairing, 50,000 calls, against `traffic`", large["both"], large["traffic"], 3)
    report("Learning and repairing, ten times the calls", large["both"], small["both"], 12)


def diff():
    """A request may have 64 MB, so growth is measured from 6 MB to 60 MB."""
    command, files = [*WORKBENCH, "diff", "--json"], conversations(5000)
    ours, theirs = in_turn([*command, *files], [*peer(), *files])
    report("`diff`, two 10 MB requests: time against the peer", ours.seconds, theirs.seconds, 1 / 4)
    report_growth("`diff`", *in_turn([*command, *conversations(30000)], [*command, *conversations(3000)], runs=3))


def start():
    ours, bare = in_turn([*WINDOW, "start"], [*BARE, "start"], runs=9)
    report("Start to the painted example, against a bare window", ours.seconds, bare.seconds, 4)


def window():
    def measured(task, *files, pick=statistics.median):
        runs = [run([*WINDOW, task, *files]) for _ in range(3)]
        figures = [json.loads(each.output) | {"memory": each.megabytes} for each in runs]
        return {key: pick(each[key] for each in figures) for key in figures[0]}

    row_move = statistics.median(float(run([*BARE, 5000]).output) for _ in range(3))
    small, long, line = (measured("edit", each[0]) for each in (conversations(200), conversations(5000), one_line(10)))
    for act in ("drop", "keystroke"):
        report(f"A {act}, 5,000 blocks, against a row move", long[act], row_move, 2)
        report(f"A {act}, 200 blocks, against a 60 Hz frame", small[act], FRAME, 1)
    report("A keystroke in a 10 MB line, against a row move", line["keystroke"], row_move, 2)
    report("Longest stall, opening 5,000 blocks, against a row move", long["stall"], row_move, 10)
    report("Longest stall, opening a 10 MB line", line["stall"], row_move, 10)
    report("Longest stall, comparing 5,000 blocks", measured("compare", *conversations(5000))["stall"], row_move, 10)
    # The targets from here on must hold in every run, so the slowest run counts.
    slowest = measured("compare", *one_line(10), pick=max)
    report("Longest stall, comparing 10 MB lines", slowest["stall"], row_move, 10)
    for task, acts in (("edit", ("drop", "keystroke", "stall")), ("compare", ("stall",))):
        large, base = measured(task, *conversations(30000), pick=max), measured(task, *conversations(3000))
        for act in acts:
            report(f"Window, {task}, ten times the size: {act}", large[act], base[act], 12)
        report(f"Window, {task}, ten times the size: memory", large["memory"], base["memory"], 12, "MB")


if __name__ == "__main__":
    if not vocabulary.available(vocabulary.path()):
        sys.exit("The benchmarks count with the vocabulary: run `workbench vocabulary`, or set TIKTOKEN_CACHE_DIR.")
    BUILD.mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (traffic, transcripts, learning, inspect, diff, start, window)}
    print("| Work | Measured | Against | Ratio | At most | Target |\n|---|--:|--:|--:|--:|---|")
    for name in sys.argv[1:] or parts:
        parts[name]()

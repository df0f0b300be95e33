"""promptcachelint on request files, or on a log. Runs in the peer's own environment."""

import json
import sys
from pathlib import Path

from promptcachelint import Recorder, analyze

recorder = Recorder()
for path in map(Path, sys.argv[1:]):
    if path.suffix == ".jsonl":
        with path.open("rb") as lines:
            for line in lines:
                recorder.record("anthropic", json.loads(line)["request"], session_id="s")
    else:
        recorder.record("anthropic", json.loads(path.read_bytes()), session_id="s")
analyze(recorder.records)

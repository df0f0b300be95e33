"""Gets the tokenizer's vocabulary in the background. Until then, and without it, counts are rougher estimates."""

import contextlib
import os

from workbench.cache import vocabulary
from workbench.core.errors import WorkbenchError
from workbench.ui.tasks import Job, Runner
from workbench.ui.workspace import Workspace


def load_vocabulary(workspace: Workspace) -> Runner:
    def announce(loaded: bool) -> None:
        if loaded:
            workspace.estimates_changed.emit()
        else:
            workspace.set_status("The tokenizer's vocabulary is not here, so token counts are rougher estimates")

    runner = Runner(workspace)
    runner.start(_fetch_and_load, announce)
    return runner


def _fetch_and_load(job: Job) -> bool:
    # A folder that the user has named is theirs to fill, and naming one keeps the app off the network.
    if not os.environ.get("TIKTOKEN_CACHE_DIR"):
        with contextlib.suppress(WorkbenchError):
            vocabulary.fetch()
    return vocabulary.load()

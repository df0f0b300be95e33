"""Where the desktop bundle starts."""

import os
import sys
from pathlib import Path

from workbench.__main__ import main

os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(__file__).parent / "vocabulary")
# Programs that the app runs, such as git, must not load the bundle's libraries.
os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")
sys.exit(main())

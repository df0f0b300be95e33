# The desktop bundle, for PyInstaller: `make bundle` leaves it in dist/prompt-workbench/.

import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata

from workbench.cache import vocabulary

HERE = Path(SPECPATH)
ROOT = HERE.parent
sys.path.insert(0, str(HERE))

from notices import notices

# Commands and views are imported by name, and tiktoken finds its encodings as plug-ins.
modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in (ROOT / "workbench").rglob("*.py")]
modules = [name.removesuffix(".__init__") for name in modules] + ["tiktoken_ext.openai_public"]
resources = [
    (str(path), str("workbench" / path.parent.relative_to(ROOT)))
    for path in (ROOT / "resources").rglob("*")
    if path.is_file() and path.suffix != ".pyc"
]

analysis = Analysis(
    [str(HERE / "launch.py")],
    pathex=[str(ROOT)],
    hiddenimports=modules,
    datas=[*resources, (str(vocabulary.fetch()), "vocabulary"), *copy_metadata("prompt-workbench", recursive=True)],
    # Development tools that dependencies import where they find them, and readline, which is under the GPL.
    excludes=["_pytest", "hypothesis", "mypy", "numpy", "py", "pytest", "readline", "setuptools", "tkinter"],
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="workbench")
folder = Path(COLLECT(program, analysis.binaries, analysis.datas, name="prompt-workbench").name)

shutil.copy(HERE / "prompt-workbench.desktop", folder)
shutil.copy(ROOT / "resources" / "icons" / "workbench.svg", folder / "prompt-workbench.svg")
sources = [Path(source) for _, source, _ in (*analysis.pure, *analysis.binaries) if source and source != "-"]
(folder / "THIRD-PARTY-NOTICES.txt").write_text(notices(sources), encoding="utf-8")

"""The licences of whatever a bundle contains."""

import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.metadata import Distribution, distributions
from pathlib import Path

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_COMMON_LICENCES = Path("/usr/share/common-licenses")
_OPENING = """Prompt Workbench contains the software listed below, each under its own licence.

Qt and Qt for Python (PySide6, Shiboken) are used, unchanged, under the GNU Lesser General Public License, version 3:
https://www.gnu.org/licenses/lgpl-3.0.txt. They are the shared libraries in _internal/PySide6 and _internal/shiboken6,
and you may replace them with builds of your own. Their source is at https://download.qt.io/official_releases/, and the
notices of the code inside Qt are at https://doc.qt.io/qt-6/licenses-used-in-qt.html.

The o200k_base vocabulary is OpenAI's, published with tiktoken."""


def notices(sources: Sequence[Path]) -> str:
    """`sources` are the files that went into the bundle."""
    sections = [*_python_packages(set(sources)), *_python(), *_system_libraries(sources)]
    named = sorted(set(re.findall(r"common-licenses/([\w.-]*\w)", " ".join(text for _, text in sections))))
    for name in dict.fromkeys(["LGPL-3", "GPL-3", *named]):
        if (_COMMON_LICENCES / name).is_file():
            sections.append((name, _read(_COMMON_LICENCES / name)))
    return "\n\n".join([_OPENING, *(f"{'=' * 80}\n{title}\n{'=' * 80}\n\n{text}" for title, text in sections)]) + "\n"


def _python_packages(sources: set[Path]) -> Iterator[tuple[str, str]]:
    for package in sorted(distributions(), key=lambda each: each.name.lower()):
        files = [Path(str(file.locate())) for file in package.files or ()]
        if package.name != "prompt-workbench" and sources.intersection(files):
            texts = [_read(file) for file in files if _is_licence(file)]
            yield f"{package.name} {package.version}", "\n\n".join(texts) or _stated_licence(package)


def _is_licence(file: Path) -> bool:
    return bool(_LICENCE_FILE.match(file.name)) and file.suffix not in (".py", ".pyc")


def _stated_licence(package: Distribution) -> str:
    fields = [*package.metadata.get_all("License-Expression", []), *package.metadata.get_all("License", [])]
    return "\n".join(fields or [each for each in package.metadata.get_all("Classifier", []) if "License" in each])


def _python() -> Iterator[tuple[str, str]]:
    file = Path(sysconfig.get_path("stdlib"), "LICENSE.txt")
    yield "Python", _read(file) if file.is_file() else "https://docs.python.org/3/license.html"


def _system_libraries(sources: Sequence[Path]) -> Iterator[tuple[str, str]]:
    """Those that PyInstaller took from the machine that built the bundle."""
    names = sorted({path.resolve().name for path in sources if path.parts[1] in ("lib", "usr") and ".so" in path.name})
    if not names:
        return
    yield "System libraries", "\n".join(names)
    if shutil.which("dpkg-query"):
        found = subprocess.run(
            ["dpkg-query", "--search", *(f"*/{name}" for name in names)], capture_output=True, text=True
        )
        for package in sorted({line.partition(":")[0] for line in found.stdout.splitlines()}):
            if (file := Path("/usr/share/doc", package, "copyright")).is_file():
                yield package, _read(file)


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip()

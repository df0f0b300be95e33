#!/bin/sh
# Usage: qt-libraries.sh PYTHON [window]
# Installs the system libraries that Qt lacks where that needs no password, and otherwise prints the command.
set -eu

[ "$(uname -s)" = Linux ] || exit 0
python=$1
platform=offscreen
[ "${2:-}" = window ] && platform=xcb

has_libraries() {
    "$python" - "$platform" 2>/dev/null <<'PYTHON'
import ctypes, sys
from PySide6.QtCore import QLibraryInfo
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication

ctypes.CDLL(f"{QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)}/platforms/libq{sys.argv[1]}.so")
app = QApplication(["check", "-platform", "offscreen"])
sys.exit(not QFontDatabase.families())
PYTHON
}

has_libraries && exit 0

if command -v apt-get >/dev/null; then
    install="apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libfreetype6 libx11-6 libx11-xcb1 libxkbcommon0 \
libxkbcommon-x11-0 libxcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render0 \
libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-util1 libxcb-xfixes0 libxcb-xkb1 \
fonts-dejavu-core fonts-nanum"
elif command -v dnf >/dev/null; then
    install="dnf install -y libglvnd-egl libglvnd-glx glib2 dbus-libs fontconfig libX11-xcb libxkbcommon-x11 \
xcb-util-cursor xcb-util-image xcb-util-keysyms xcb-util-renderutil xcb-util-wm dejavu-sans-fonts"
elif command -v pacman >/dev/null; then
    install="pacman -S --needed --noconfirm libglvnd glib2 dbus fontconfig libxkbcommon-x11 \
xcb-util-cursor xcb-util-image xcb-util-keysyms xcb-util-renderutil xcb-util-wm ttf-dejavu"
else
    echo "Qt lacks system libraries. Install those that docs/install.md lists." >&2
    exit 1
fi

if [ "$(id -u)" = 0 ]; then
    sh -c "$install"
elif sudo -n true 2>/dev/null; then
    sudo -n sh -c "$install"
else
    printf "Qt lacks system libraries. This installs them:\n\n  sudo sh -c '%s'\n\n" "$install" >&2
    exit 1
fi
has_libraries || { echo "Qt still cannot be loaded: see docs/install.md." >&2; exit 1; }

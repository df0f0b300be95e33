import errno
import os

import pytest

from workbench.core.errors import WorkbenchError
from workbench.files.atomic import write_atomically


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "work" / "prompt.json"
    path.parent.mkdir()
    path.write_bytes(b"old")
    return path


def test_a_link_stays_a_link_and_the_file_keeps_its_mode(old, tmp_path):
    old.chmod(0o660)
    link = tmp_path / "link"
    link.symlink_to(old)
    write_atomically(link, b"new")
    assert (link.is_symlink(), old.read_bytes(), old.stat().st_mode & 0o777) == (True, b"new", 0o660)
    assert list(old.parent.iterdir()) == [old]


def test_a_new_file_can_be_private(tmp_path):
    write_atomically(tmp_path / "new", b"text", 0o600)
    assert (tmp_path / "new").stat().st_mode & 0o777 == 0o600


def test_a_full_disk_leaves_the_old_file_whole(old, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(WorkbenchError, match=r"prompt\.json: could not be saved.*No space left"):
        write_atomically(old, b"new")
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


def test_a_read_only_file_is_not_replaced(old):
    old.chmod(0o444)
    with pytest.raises(WorkbenchError, match="read-only"):
        write_atomically(old, b"new")
    assert old.read_bytes() == b"old"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(WorkbenchError, match=r"gone.*No such file"):
        write_atomically(tmp_path / "gone" / "new", b"text")


@pytest.mark.skipif(os.name != "posix", reason="Modes")
def test_private_data_makes_an_old_file_private(tmp_path):
    (path := tmp_path / "log").write_text("old")
    path.chmod(0o644)
    write_atomically(path, b"prompts", mode=0o600)
    assert path.stat().st_mode & 0o777 == 0o600

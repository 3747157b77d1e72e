import os
import re
import stat

import pytest
from helpers import needs_posix

from vecsim.storage import atomic


def write(path, content=b"new"):
    with atomic.replacing(path) as file:
        file.write(content)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    return tmp_path / "old"


def test_the_file_changes_only_at_the_end(old, tmp_path):
    with atomic.replacing(old) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert old.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [old]


def test_a_failed_write_names_the_file_and_leaves_it_alone(old, tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, limits[1]))
    try:
        with pytest.raises(OSError, match=f"File too large: '{old}'"):
            write(old, bytes(10**7 + 1))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with pytest.raises(KeyboardInterrupt), atomic.replacing(old):
        raise KeyboardInterrupt
    assert old.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [old]


@needs_posix
def test_a_mode_is_kept_and_a_new_file_gets_the_usual_one(old, tmp_path):
    write(tmp_path / "new")
    assert (tmp_path / "new").stat().st_mode == old.stat().st_mode
    old.chmod(0o600)
    write(old)
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


@needs_posix
def test_links_and_the_home_folder_are_followed(old, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "link").symlink_to(old)
    write("~/link")
    assert (tmp_path / "link").is_symlink()
    assert old.read_bytes() == b"new"


@needs_posix
def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()


@needs_posix
def test_redirected_output_keeps_what_was_printed(capfd):
    os.write(1, b"before ")
    write("/dev/stdout")
    os.write(1, b" after")
    assert capfd.readouterr().out == "before new after"


def test_a_path_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no folder .*nowhere"):
        write(tmp_path / "nowhere" / "new")
    with pytest.raises(IsADirectoryError, match="it is a folder"):
        write(tmp_path)


@pytest.mark.parametrize("what", ["file", "folder"])
def test_what_is_read_only_is_refused(what, old, monkeypatch):
    locked = old if what == "file" else old.parent
    monkeypatch.setattr(os, "access", lambda path, _: path != locked)  # a mode would not stop root
    with pytest.raises(PermissionError, match=f"{re.escape(str(old))}: .* is read-only"):
        atomic.require_writable(old)


def test_only_that_files_drafts_are_removed(old, tmp_path):
    with atomic.replacing(tmp_path / "old.csv"):
        (tmp_path / ".old.k1lled_0.draft").mkdir()
        atomic.remove_drafts(old)
    assert {file.name for file in tmp_path.iterdir()} == {"old", "old.csv"}

"""Output folders and worker processes, held to what Windows needs of them."""

import errno
import os
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.runtime.files import check_output, replacing
from ridgelift.core.runtime.jobs import Job, Worker

# The call holds the GIL for ever, as Open3D does for minutes.
OWNER = """
import sys
from pathlib import Path
from ridgelift.core.runtime.jobs import Job, Worker

class Endless:
    def __reduce__(self):
        return exec, (f"open({sys.argv[1]!r}, 'w').close(); sum(range(10**18))",)

Job(Worker(), print, Endless()).result()
"""


def test_a_folder_that_only_claims_to_be_writable_is_refused_at_the_first_try(tmp_path, monkeypatch):
    tries = []

    def forbidden(path, *_):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", forbidden)  # An ACL does this, unseen by os.access.
    with pytest.raises(RidgeliftError, match=r"a\.ply: it cannot be written: Access is denied"):
        check_output(tmp_path / "a.ply", [".ply"])
    assert len(tries) == 1


def test_a_draft_is_written_under_its_folders_usual_permissions(tmp_path):
    """Windows turns the mode 0o700 into a private ACL, which the finished file would keep."""
    (usual := tmp_path / "usual").mkdir()
    check_output(usual / "a.ply", [".ply"])
    with replacing(usual / "a.ply") as draft:
        assert draft.parent.stat().st_mode == usual.stat().st_mode
        draft.write_text("whole")
    assert [each.name for each in usual.iterdir()] == ["a.ply"]


def test_a_worker_needs_no_temporary_folder_to_name_its_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(RidgeliftError, match="TypeError: check_output"):
        Job(Worker(), check_output).result()


def test_a_busy_worker_ends_when_its_owner_alone_is_killed(tmp_path):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    with subprocess.Popen([sys.executable, "-c", OWNER, tmp_path / "busy"]) as owner:
        while not (tmp_path / "busy").exists():
            assert owner.poll() is None
            time.sleep(0.01)
        children = psutil.Process(owner.pid).children()
        owner.kill()
    assert children
    deadline = time.monotonic() + 20
    while (left := list(filter(is_alive, children))) and time.monotonic() < deadline:
        time.sleep(0.01)
    for process in left:
        process.kill()
    assert not left

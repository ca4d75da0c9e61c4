"""Jobs in Blender: crashes, and the worker that is kept on standby."""

import importlib
import re
import sys
import time
from pathlib import Path

import pytest

PACKAGE = "bl_ext.user_default.ridgelift"
jobs = importlib.import_module(f"{PACKAGE}.addon.runtime.jobs")
errors = importlib.import_module(f"{PACKAGE}.core.runtime.errors")
settings = importlib.import_module(f"{PACKAGE}.core.formats.settings")
read_scans = importlib.import_module(f"{PACKAGE}.core.runtime.deferred").Reference(
    f"{PACKAGE}.core.pointcloud.reading", "read_scans"
)


def reading(scan_file, times=1):
    return jobs.Job(read_scans, [Path(scan_file)] * times, settings.ScanSettings())


def test_a_killed_worker_is_an_error_that_names_the_stage(scan_file):
    job = reading(scan_file, 500)
    while job.stage == "Starting":
        time.sleep(0.01)
    job.process.kill()
    with pytest.raises(errors.RidgeliftError, match="stopped at the stage 'Reading hill side"):
        job.result()


def test_a_fault_in_the_worker_is_an_error_that_names_it():
    with pytest.raises(errors.RidgeliftError, match="TypeError: read_scans"):
        jobs.Job(read_scans).result()


def test_a_waiting_worker_ends_when_blender_lets_go_of_it(scan_file):
    job = reading(scan_file)
    job.result()
    job.process.stdin.close()
    assert job.process.wait(60) == 1


@pytest.mark.parametrize("killed", [False, True])
def test_a_standby_worker_takes_the_next_job_or_is_replaced(scan_file, killed):
    jobs.stand_by()
    waiting = jobs._standby[0].process
    if killed:
        waiting.kill()
        waiting.wait()
    job = reading(scan_file)
    assert (job.process is not waiting) == killed
    assert len(job.result()[0].positions) == 20_000


def test_a_worker_is_kept_after_a_result_or_a_refusal_and_not_after_a_fault(scan_file):
    first = reading(scan_file)
    expected = first.result()[0].positions
    with pytest.raises(errors.RidgeliftError, match="absent"):
        reading("absent.laz").result()
    again = reading(scan_file)
    assert again.process is first.process
    assert (again.result()[0].positions == expected).all()
    with pytest.raises(errors.RidgeliftError, match="stopped"):
        jobs.Job(read_scans).result()
    assert first.process.poll() is not None
    assert (reading(scan_file).result()[0].positions == expected).all()


def test_of_two_workers_only_one_is_kept(scan_file):
    both = reading(scan_file), reading(scan_file)
    for job in both:
        job.result()
    assert [job.process.poll() is None for job in both] == [False, True]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_waiting_worker_gives_a_large_jobs_memory_back(scan_file):
    jobs.stand_down()
    job = reading(scan_file, 500)
    job.result()
    reading(scan_file).result()  # It has tidied up by the time that it answers again.
    memory = dict(re.findall(r"(Vm\w+):\s*(\d+)", Path(f"/proc/{job.process.pid}/status").read_text()))
    assert int(memory["VmRSS"]) < 0.5 * int(memory["VmHWM"])

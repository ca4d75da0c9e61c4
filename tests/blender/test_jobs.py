import importlib
import time
from pathlib import Path

import pytest

PACKAGE = "bl_ext.user_default.ridgelift"
jobs = importlib.import_module(f"{PACKAGE}.addon.jobs")
errors = importlib.import_module(f"{PACKAGE}.core.errors")
settings = importlib.import_module(f"{PACKAGE}.core.scan.settings")


def reading(scan_file, times=1):
    return jobs.Job("scan.reading.read_scans", [Path(scan_file)] * times, settings.ScanSettings())


def test_a_killed_worker_is_an_error_that_names_the_stage(scan_file):
    job = reading(scan_file, 5000)
    while job.stage == "Starting":
        time.sleep(0.01)
    job.process.kill()
    with pytest.raises(errors.RidgeliftError, match="stopped at the stage 'Reading hill side"):
        job.result()


def test_a_fault_in_the_worker_is_an_error_that_names_it():
    with pytest.raises(errors.RidgeliftError, match="TypeError: read_scans"):
        jobs.Job("scan.reading.read_scans").result()


def test_a_worker_ends_when_blender_lets_go_of_it(scan_file):
    job = reading(scan_file, 5000)
    while job.stage == "Starting":
        time.sleep(0.01)
    job.process.stdin.close()
    with pytest.raises(errors.RidgeliftError, match="stopped"):
        job.result()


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

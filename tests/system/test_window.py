from tests.inputs import write_inputs
from tests.support import scattered, write_las


def test_a_session_in_a_real_window(run_session, tmp_path):
    run_session("window_session.py", write_las(tmp_path / "hill.laz", scattered(100_000, noise=0.03)))


def test_a_ragdoll_in_a_real_window(run_session):
    run_session("ragdoll_session.py")


def test_a_soft_body_in_a_real_window(run_session):
    run_session("soft_session.py")


def test_a_site_follows_drags_and_undo_in_a_real_window(run_session):
    run_session("site_session.py")


def test_every_job_can_be_cancelled_and_every_redo_panel_works(run_session, tmp_path):
    run_session("operators_session.py", write_inputs(tmp_path))

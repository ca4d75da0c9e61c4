"""Flights in a real window, and in a real OpenXR session."""

import pytest


@pytest.fixture
def in_headset(run_session):
    return lambda story: run_session("headset_session.py", story, screen="headset", flags=["-noaudio"])


def test_in_a_headset_flapping_climbs_still_arms_glide_banking_turns_and_the_ground_stops(in_headset):
    in_headset("flying")


def test_a_flight_survives_its_menu_lost_hands_saving_deleting_undo_and_loading(in_headset):
    assert "BOUND REVERB_G2" in in_headset("faults").stdout


def test_a_runtime_that_dies_loses_nothing(in_headset):
    in_headset("dying")

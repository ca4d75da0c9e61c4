"""Checking that MuJoCo is installed, without importing it."""

from importlib.util import find_spec


def missing_engine() -> str | None:
    """Return a message for the user if MuJoCo is missing, or else None."""
    return None if find_spec("mujoco") else "Ragdolls need MuJoCo, which has no build for Intel Macs"

"""Ragdolls and loose props: bodies from a rig, and their motion in MuJoCo."""

from importlib.util import find_spec


def missing_engine() -> str | None:
    return None if find_spec("mujoco") else "Ragdolls need MuJoCo, which has no build for Intel Macs"

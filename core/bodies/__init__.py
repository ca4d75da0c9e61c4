"""Ragdolls and loose props: bodies from a rig, and their motion in MuJoCo."""

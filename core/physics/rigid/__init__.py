"""The simulation of ragdolls and props in MuJoCo."""

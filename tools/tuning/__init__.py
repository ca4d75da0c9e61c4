"""The parts of the walking controller's tuner, which `tools.tune_gains` puts together."""

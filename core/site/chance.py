"""Random choices that depend only on what they are about, so that an edit elsewhere leaves them alone."""

import numpy as np

from ..runtime.arrays import Floats, Integers


def chance(*values: Floats | Integers | float) -> Floats:
    """Return numbers from 0 to 1 that look random, and are always the same for the same values."""
    mixed = np.zeros(())
    for value in values:
        mixed = np.sin(mixed * 91.7 + np.asarray(value, float) * 127.1 + 1.3) * 43758.5453 % 1
    return mixed

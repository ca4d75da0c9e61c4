"""Synthesised sounds, and how loud and high they play."""

import numpy as np

from ..runtime.arrays import Floats

SAMPLE_RATE = 22050
_QUIET_CLIMB = 0.25  # m/s


def _times(seconds: float) -> Floats:
    return np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE


def _noise(seconds: float, middle: float) -> Floats:
    """A band round `middle` Hz. Made from its spectrum, it loops with no click."""
    hertz = np.fft.rfftfreq(len(_times(seconds)), 1 / SAMPLE_RATE)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(hertz)))
    samples = np.fft.irfft(phases * hertz / (middle**2 + hertz**2), len(_times(seconds)))
    return samples / np.abs(samples).max()


def synthesise() -> dict[str, Floats]:
    """The first two are loops."""
    beep, whoosh, thud, chime = _times(0.5), _times(0.35), _times(0.4), _times(0.6)
    sounds = {
        "wind": _noise(4, 350) * (0.85 + 0.15 * np.sin(np.pi * _times(4))),
        "variometer": 0.5
        * np.sin(2 * np.pi * 600 * beep)
        * np.clip(np.minimum(beep, 0.22 - beep) / 0.015, 0, 1),
        "flap": _noise(0.35, 180) * np.sin(np.pi * whoosh / 0.35) ** 2,
        "contact": (0.6 * np.sin(2 * np.pi * 70 * thud) + 0.4 * _noise(0.4, 150)) * np.exp(-14 * thud),
        "chime": sum(0.3 * np.sin(2 * np.pi * pitch * chime) for pitch in (880, 1320)) * np.exp(-8 * chime),
    }
    return {name: samples.astype(np.float32) for name, samples in sounds.items()}


def loop_levels(airspeed: float, climb: float) -> dict[str, tuple[float, float]]:
    """Each loop's volume and pitch. The variometer beeps higher and faster in a stronger climb."""
    return {
        "wind": (min(airspeed / 45, 1.0), 0.6 + min(airspeed, 80) / 45),
        "variometer": (0.3 * (climb > _QUIET_CLIMB), 1 + min(max(climb, 0), 8) / 6),
    }

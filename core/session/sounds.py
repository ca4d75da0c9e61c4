"""A flight's synthesised sounds, and the volume and pitch of those that loop.

A sound is mono samples from -1 to 1, at `SAMPLE_RATE`. The numbers in each recipe were chosen for its sound.
A variometer is a glider's instrument that beeps during a climb.
"""

import numpy as np

from ..runtime.arrays import Floats

SAMPLE_RATE = 22050  # Hz
_LOUDEST_AIRSPEED = 45  # m/s, at which the wind has its full volume, and its pitch has risen by 1
_HIGHEST_AIRSPEED = 80  # m/s, beyond which its pitch rises no more
_STILL_WIND_PITCH = 0.6
_MIN_CLIMB, _MAX_CLIMB = 0.25, 8  # m/s, between which the variometer responds
_OCTAVE_CLIMB = 6  # m/s, at which its pitch is doubled
_VARIOMETER_VOLUME = 0.3


def synthesise() -> dict[str, Floats]:
    """Return each sound's samples by its name. The wind and the variometer are loops."""
    sounds = {
        "wind": _gusting_wind(),
        "variometer": _beep(),
        "flap": _whoosh(),
        "contact": _thud(),
        "chime": _chime(),
    }
    return {name: samples.astype(np.float32) for name, samples in sounds.items()}


def loop_levels(airspeed: float, climb: float) -> dict[str, tuple[float, float]]:
    """Return each loop's volume and its factor on pitch, for an airspeed and a rate of climb in m/s."""
    wind_volume = min(airspeed / _LOUDEST_AIRSPEED, 1.0)
    wind_pitch = _STILL_WIND_PITCH + min(airspeed, _HIGHEST_AIRSPEED) / _LOUDEST_AIRSPEED
    beep_volume = _VARIOMETER_VOLUME if climb > _MIN_CLIMB else 0.0
    beep_pitch = 1 + min(max(climb, 0), _MAX_CLIMB) / _OCTAVE_CLIMB
    return {"wind": (wind_volume, wind_pitch), "variometer": (beep_volume, beep_pitch)}


def _sample_times(seconds: float) -> Floats:
    return np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE


def _tone(times: Floats, hertz: float) -> Floats:
    return np.sin(2 * np.pi * hertz * times)


def _noise(times: Floats, hertz: float) -> Floats:
    """Return noise in a band round a frequency. It is made from its spectrum, so it loops with no click."""
    frequencies = np.fft.rfftfreq(len(times), 1 / SAMPLE_RATE)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(frequencies)))
    samples = np.fft.irfft(phases * frequencies / (hertz**2 + frequencies**2), len(times))
    return samples / np.abs(samples).max()


def _gusting_wind() -> Floats:
    times = _sample_times(seconds=4)
    gusts = 0.85 + 0.15 * _tone(times, hertz=0.5)
    return _noise(times, hertz=350) * gusts


def _beep() -> Floats:
    """Return a short tone and the silence after it."""
    times = _sample_times(seconds=0.5)
    tone_seconds = 0.22
    fade_seconds = 0.015
    envelope = np.clip(np.minimum(times, tone_seconds - times) / fade_seconds, 0, 1)
    return 0.5 * _tone(times, hertz=600) * envelope


def _whoosh() -> Floats:
    seconds = 0.35
    times = _sample_times(seconds)
    return _noise(times, hertz=180) * np.sin(np.pi * times / seconds) ** 2


def _thud() -> Floats:
    times = _sample_times(seconds=0.4)
    decay = np.exp(-14 * times)
    return (0.6 * _tone(times, hertz=70) + 0.4 * _noise(times, hertz=150)) * decay


def _chime() -> Floats:
    """Return two notes a fifth apart, which die away."""
    times = _sample_times(seconds=0.6)
    decay = np.exp(-8 * times)
    return sum(0.3 * _tone(times, hertz) for hertz in (880, 1320)) * decay

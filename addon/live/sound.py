"""Playing a flight's sounds."""

from contextlib import suppress
from importlib import import_module
from typing import Any

from ...core.session import sounds
from ...core.sports.flight.state import Event

_EFFECTS = {"flap": Event.FLAP, "contact": Event.CONTACT | Event.CRASH, "chime": Event.GATE | Event.CATCH}
_REFRESH_SECONDS = 0.08  # between changes to the loops' volume and pitch


class Sound:
    """The wind, the variometer and the effects. It is silent if Blender lacks `aud` or a sound device."""

    def __init__(self, device: str) -> None:
        """`device` is the name of the audio device in Blender's preferences."""
        self._loops: dict[str, Any] = {}
        self._until_refresh = 0.0
        with suppress(ImportError):
            self._aud: Any = import_module("aud")
            try:
                self._device: Any = self._aud.Device(device)
                self._sounds = {
                    name: self._aud.Sound.buffer(samples[:, None], sounds.SAMPLE_RATE)
                    for name, samples in sounds.synthesise().items()
                }
                for name in sounds.loop_levels(airspeed=0, climb=0):
                    self._loops[name] = self._play(name, volume=0.0)
                    self._loops[name].loop_count = -1  # for ever
            except self._aud.error:
                self.stop()

    def _play(self, name: str, volume: float) -> Any:
        """Start a sound, and return its `aud` handle. The lock keeps it silent until its volume is set."""
        self._device.lock()
        try:
            handle = self._device.play(self._sounds[name])
            handle.volume = volume
        finally:
            self._device.unlock()
        return handle

    def follow(self, body: Any, speed_scale: float, events: int, volume: float, dt: float) -> None:
        """Match the loops to the body's airspeed and climb rate, and play an effect for each `Event` bit.

        `body` is the numpy record of the player's motion. `speed_scale` turns its speeds into real time, and
        `dt` is the seconds since the last call.
        """
        self._until_refresh -= dt
        if not self._loops or (self._until_refresh > 0 and not events):
            return
        self._until_refresh = _REFRESH_SECONDS
        levels = sounds.loop_levels(
            float(speed_scale * body["airspeed"]), float(speed_scale * body["velocity"][2])
        )
        try:
            for name, (level, pitch) in levels.items():
                self._loops[name].volume = level * volume
                self._loops[name].pitch = pitch
            for name, bits in _EFFECTS.items():
                if events & bits:
                    self._play(name, volume)
        except self._aud.error:
            self.stop()

    def stop(self) -> None:
        """Stop the loops, and release the device."""
        while self._loops:
            self._loops.popitem()[1].stop()
        self._device = None

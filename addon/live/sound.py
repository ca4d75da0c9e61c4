"""Playing a flight's sounds."""

from contextlib import suppress
from importlib import import_module
from typing import Any

from ...core.session import sounds
from ...core.sports.flight.state import Event

_EFFECTS = {"flap": Event.FLAP, "contact": Event.CONTACT | Event.CRASH, "chime": Event.GATE | Event.CATCH}
_REFRESH = 0.08  # seconds


class Sound:
    """Silent where Blender was built without `aud`, or has no sound device, or loses it."""

    def __init__(self, device: str) -> None:
        """`device` is the one in Blender's preferences."""
        self._loops: dict[str, Any] = {}
        self._stale = 0.0
        with suppress(ImportError):
            self._aud: Any = import_module("aud")
            try:
                self._device: Any = self._aud.Device(device)
                self._sounds = {
                    name: self._aud.Sound.buffer(samples[:, None], sounds.SAMPLE_RATE)
                    for name, samples in sounds.synthesise().items()
                }
                for name in sounds.loop_levels(0, 0):
                    self._loops[name] = self._play(name, 0.0)
                    self._loops[name].loop_count = -1
            except self._aud.error:
                self.stop()

    def _play(self, name: str, volume: float) -> Any:
        self._device.lock()
        try:
            handle = self._device.play(self._sounds[name])
            handle.volume = volume
        finally:
            self._device.unlock()
        return handle

    def follow(self, body: Any, pace: float, events: int, volume: float, seconds: float) -> None:
        self._stale -= seconds
        if not self._loops or (self._stale > 0 and not events):
            return
        self._stale = _REFRESH
        levels = sounds.loop_levels(float(pace * body["airspeed"]), float(pace * body["velocity"][2]))
        try:
            for name, (level, pitch) in levels.items():
                self._loops[name].volume, self._loops[name].pitch = level * volume, pitch
            for name, bits in _EFFECTS.items():
                if events & bits:
                    self._play(name, volume)
        except self._aud.error:
            self.stop()

    def stop(self) -> None:
        while self._loops:
            self._loops.popitem()[1].stop()
        self._device = None

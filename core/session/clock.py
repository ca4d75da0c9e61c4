"""Frame lengths without the jitter of the moment at which they are measured."""


class FrameClock:
    """Poses have no timestamp. They are for evenly spaced frames, but are read a little early or late."""

    def __init__(self, now: float) -> None:
        self._time, self._period = now, 0.0

    def tick(self, now: float) -> float:
        """The length of the frame that ends about `now`. The lengths add up to real time."""
        elapsed = now - self._time
        error = elapsed - self._period
        if abs(error) < 0.4 * self._period:
            elapsed = self._period + 0.15 * error
            self._period += 0.02 * error
        else:
            self._period += 0.3 * (min(elapsed, 0.1) - self._period)
        self._time += elapsed
        return elapsed

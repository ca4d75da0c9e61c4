"""A clock that gives the lengths of frames without the jitter of the moments at which they are measured."""

_MAX_JITTER = 0.4  # of the frame period. A larger error is a dropped frame or a change of rate.
_PHASE_GAIN = 0.15  # the fraction of the error that goes into this frame's length
_PERIOD_GAIN = 0.02  # the fraction that goes into the estimated period
_RELOCK_GAIN = 0.3  # the same, after a larger error
_MAX_PERIOD = 0.1  # s


class FrameClock:
    """An alpha-beta filter that locks on to the display's frame rate. Times are in seconds.

    A headset's poses have no timestamp. They are for evenly spaced frames, but are read a little early or
    late, and dividing by the measured time would put that jitter into the hands' velocities.
    """

    def __init__(self, now: float) -> None:
        self._time = now
        self._period = 0.0

    def tick(self, now: float) -> float:
        """Return the length of the frame that ends at about `now`. The lengths add up to real time."""
        dt = now - self._time
        error = dt - self._period
        if abs(error) < _MAX_JITTER * self._period:
            dt = self._period + _PHASE_GAIN * error
            self._period += _PERIOD_GAIN * error
        else:
            self._period += _RELOCK_GAIN * (min(dt, _MAX_PERIOD) - self._period)
        self._time += dt
        return dt

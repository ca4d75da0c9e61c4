"""The hill and the settings of a live ski jump, as a scene gives them or a recording keeps them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...runtime.errors import RidgeliftError
from ...site.hill.certificate import Certificate
from ...site.hill.profile import Profile
from .settings import Conditions, StanceSettings

_NESTED_SETTINGS = {"certificate": Certificate, "conditions": Conditions, "stance": StanceSettings}


@dataclass(frozen=True)
class Course:
    """Everything that is needed to jump a hill, or to replay a jump on it, without the scene."""

    name: str
    certificate: Certificate  # the hill's dimensions
    scanned: list[float]  # X, Z, X, Z and so on along a scanned landing slope; empty to use the certificate's
    origin: list[float]  # the edge of the take-off table in the world, in metres
    heading: float  # of downhill, in radians anticlockwise from +X
    conditions: Conditions  # the gate, the air and the athlete
    stance: StanceSettings  # how the player's body controls the jump

    @cached_property
    def profile(self) -> Profile:
        """The hill's centre line."""
        return Profile(self.certificate, np.reshape(self.scanned, (-1, 2)))

    def to_dict(self) -> dict[str, Any]:
        """Return the course as plain values, for a recording's JSON."""
        return asdict(self)

    @classmethod
    def from_dict(cls, facts: Any) -> Self:
        """Return the course that `to_dict` gave these values for.

        `facts` is JSON from a recording, so a `RidgeliftError` is raised if it has the wrong keys.
        """
        try:
            nested = {name: kind(**facts[name]) for name, kind in _NESTED_SETTINGS.items()}
            return cls(**facts | nested)
        except (TypeError, LookupError) as error:
            raise RidgeliftError("the recording's hill is damaged") from error

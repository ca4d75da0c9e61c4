"""A hill to jump, as a scene gives it or a recording keeps it."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...runtime.errors import RidgeliftError
from ...site.hill.certificate import Certificate
from ...site.hill.profile import Profile
from .settings import Conditions, StanceSettings


@dataclass(frozen=True)
class Course:
    name: str
    certificate: Certificate
    scanned: list[float]  # the landing slope's X and Z in turn, if it is the scanned one
    origin: list[float]
    heading: float
    conditions: Conditions
    stance: StanceSettings

    @cached_property
    def profile(self) -> Profile:
        return Profile(self.certificate, np.reshape(self.scanned, (-1, 2)))

    def as_facts(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def recorded(cls, facts: Any) -> Self:
        try:
            groups = {"certificate": Certificate, "conditions": Conditions, "stance": StanceSettings}
            return cls(**facts | {name: group(**facts[name]) for name, group in groups.items()})
        except (TypeError, LookupError) as error:
            raise RidgeliftError("the recording's hill is damaged") from error

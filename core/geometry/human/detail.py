"""The figure's levels of detail."""

from enum import Enum


class Detail(Enum):
    """A level of detail: the metres between rings, and the number of vertices round the trunk."""

    FULL = 0.018, 40  # for a close view
    REDUCED = 0.04, 24  # for skinning in a live session
    LOW = 0.1, 12  # for a crowd in a render
    PROXY = 0.45, 8  # for a crowd in the viewport

    def __init__(self, spacing: float, columns: int) -> None:
        self.spacing = spacing
        self.columns = columns

    def is_at_least(self, other: "Detail") -> bool:
        """Return whether this level is as fine as another."""
        return self.spacing <= other.spacing

"""Recognising the features of a map that has been imported before, perhaps edited or in another format."""

from collections.abc import Callable, Sequence

import numpy as np

from .results import Identity

_SAME_SHAPE_METRES = 2.0  # This allows for rounding, and for the shift between two datums.
_NEAR_FRACTION = 0.25  # of a feature's length: how far an edit may move its middle
_CANDIDATES = 50  # Only this many of the nearest features are compared with each.


def match(new: Sequence[Identity], earlier: Sequence[Identity]) -> dict[int, int]:
    """Return a mapping from the index of each new feature that is recognised to that of the earlier one.

    The rules run from the surest to the least sure, and each takes the nearest of the features still free.
    """
    by_identifier = {each.identifier: index for index, each in enumerate(earlier)}
    matches = {
        index: by_identifier.pop(each.identifier)
        for index, each in enumerate(new)
        if each.identifier in by_identifier
    }
    middles = np.array([each.middle for each in earlier]).reshape(-1, 2)
    is_free = np.ones(len(earlier), bool)
    is_free[list(matches.values())] = False
    rules: list[Callable[[Identity, Identity, float], bool]] = [_has_same_shape, _has_same_name, _is_redrawn]
    for rule in rules:
        for index, feature in enumerate(new):
            if index in matches:
                continue
            free = np.flatnonzero(is_free)
            distances = np.linalg.norm(middles[free] - feature.middle, axis=1)
            for nearest in np.argsort(distances)[:_CANDIDATES]:
                if rule(feature, earlier[free[nearest]], distances[nearest]):
                    matches[index] = int(free[nearest])
                    is_free[free[nearest]] = False
                    break
    return matches


def _has_same_shape(new: Identity, old: Identity, distance: float) -> bool:
    """Return whether two features have the same middle, length and kind. A plain line fits any kind."""
    is_same_kind = new.kind == old.kind or "LINE" in (new.kind, old.kind)
    return is_same_kind and max(distance, abs(new.length - old.length)) < _SAME_SHAPE_METRES


def _has_same_name(new: Identity, old: Identity, distance: float) -> bool:
    """Return whether two features with one name are from one file, or are runs or lifts in one place."""
    is_near = new.kind != "LINE" and distance < _NEAR_FRACTION * new.length
    return (
        bool(new.name)
        and new.name == old.name
        and _may_be_one(new, old)
        and (new.file == old.file or is_near)
    )


def _is_redrawn(new: Identity, old: Identity, distance: float) -> bool:
    """Return whether two features from one file have about the same middle and length."""
    is_near = max(distance, abs(new.length - old.length)) < _NEAR_FRACTION * new.length
    return _may_be_one(new, old) and new.file == old.file and is_near


def _may_be_one(new: Identity, old: Identity) -> bool:
    """Return whether two features are of one kind, and OpenStreetMap does not tell them apart."""
    return new.kind == old.kind and any(each.identifier.startswith("shape/") for each in (new, old))

"""Fitting the plants in the viewport into a budget of triangles.

What the other objects leave is divided by the groups' weights. A scatter that needs more than its part keeps
its fuller models for the plants nearest the viewer. The rest get proxies, and the far ones are then thinned.
"""

from typing import Any

import numpy as np

from ...runtime import compat
from ...scene import colliders, records, scatters
from . import model_sets, models, own_models, undergrowth
from .plant_nodes import COUNTS

_WEIGHTS = {"Trees": 0.74, "Boulders": 0.06, "Grass": 0.06, undergrowth.GROUP: 0.14}
_HEADROOM = 0.06  # of the budget, for what is added later
_MAX_PROXY_PART = 0.55  # of a scatter's allowance
_LEVEL_PARTS = 0.35, 0.7, 1.0  # of what is left, which goes to each fuller level in turn
_UNTHINNED = 0.4  # of the plants that are shown, which are simply the nearest
_MAX_VIEWPORT_REACH = 0.16  # of the undergrowth's reach in a render. More takes over a frame to grow.


def fit(context: Any, targets: list[Any], budget: int) -> list[str]:
    """Fit these objects of plants into a budget of triangles, and return any warning. 0 is no limit."""
    for target in targets:  # With no plants shown, the count below is of everything else.
        model_sets.set_inputs(target.modifiers[0], {"Show in Viewport": False})
    other_triangles = sum(count for _, count in colliders.count_triangles(context)) if budget else 0
    remaining = max((1 - _HEADROOM) * budget - other_triangles, 0) if budget else np.inf
    needs = {target: _need(context, target) for target in targets}
    weights = {target: _WEIGHTS[records.read(target)["group"]] for target in targets}
    # The least needy comes first, so that what it leaves goes to the others.
    for target in sorted(targets, key=lambda target: needs[target] / weights[target]):
        allowance = min(remaining * weights[target] / sum(weights.values()), needs[target])
        values: dict[str, Any]
        if undergrowth.is_undergrowth(target):
            values = {"Viewport Reach": _MAX_VIEWPORT_REACH * (allowance / max(needs[target], 1)) ** 0.5}
        else:
            count = len(target.data.vertices)
            fits = allowance == needs[target]
            values = (
                _limits([count] * len(COUNTS), count, count) if fits else _counts(context, target, allowance)
            )
        model_sets.set_inputs(target.modifiers[0], values | {"Show in Viewport": True})
        remaining -= allowance
        del weights[target]
    if other_triangles > budget > 0:
        return [f"the scene has {other_triangles:,} triangles before any plants, which is over the VR budget"]
    return []


def limits_of(target: Any) -> dict[str, Any]:
    """Return the values of those of a modifier's inputs that `fit` sets."""
    modifier = target.modifiers[0]
    names = (each.name for each in modifier.node_group.interface.items_tree if "Viewport" in each.name)
    return {name: compat.modifier_input(modifier, name) for name in names}


def _need(context: Any, target: Any) -> float:
    """Return the triangles that a scatter or undergrowth could use."""
    if undergrowth.is_undergrowth(target):
        return undergrowth.viewport_triangles(target) * _MAX_VIEWPORT_REACH**2
    return float(_triangles(context, target, 0).sum())


def _triangles(context: Any, scatter: Any, detail: int) -> Any:
    """Return the triangles of each of a scatter's plants at a level of detail."""
    counts = [
        models.triangle_count(
            model.evaluated_get(context.evaluated_depsgraph_get())
            if records.is_a(model, own_models.WRAPPER)
            else model
        )
        if model.type == "MESH"
        else 0
        for model in scatters.models_of(scatter, detail)
    ]
    indices = scatters.model_indices(scatter) if scatter.data.vertices else np.zeros(1, int)
    return np.take(counts or [0], indices, mode="wrap")


def _counts(context: Any, scatter: Any, allowance: float) -> dict[str, int]:
    """Return the inputs with which a scatter keeps to an allowance, whichever of its plants are nearest."""
    *fuller, proxy = (
        max(_triangles(context, scatter, detail).max(), 1) for detail in range(len(scatters.LEVELS))
    )
    total = len(scatter.data.vertices)
    shown = int(min(_MAX_PROXY_PART * allowance / proxy, total))
    left = allowance - shown * proxy
    ends = [0]
    for triangles, part in zip(fuller, _LEVEL_PARTS, strict=True):
        extra = max(triangles - proxy, 1)
        count = int(min(part * left / extra, shown - ends[-1]))
        left -= count * extra
        ends.append(ends[-1] + count)
    shown = int(min(shown + left / proxy, total))
    nearest = total if shown == total else max(int(_UNTHINNED * shown), ends[-1])
    return _limits(ends[1:], nearest, total if shown == total else shown - nearest)


def _limits(ends: list[int], nearest: int, most: int) -> dict[str, int]:
    return dict(zip(COUNTS, ends, strict=True)) | {"Nearest in Viewport": nearest, "Most in Viewport": most}

"""A terrain's undergrowth: one object, whose modifier grows it round whichever camera renders.

Nothing of it is stored but its layers' rules and the outlines of the land that it keeps off.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from statistics import NormalDist
from typing import Any

import bpy
import numpy as np

from ....core.runtime.arrays import Floats
from ....core.runtime.digests import digest
from ....core.site.undergrowth.catalog import MODELS
from ....core.site.undergrowth.layers import FLOWERS, LAYERS, Layer
from ....core.site.vegetation.catalog import CARD, FULL, REDUCED, TREES
from ....core.terrain.settings import DressSettings
from ...runtime import compat
from ...scene import attributes, records, scatters
from .. import derived
from . import model_sets, paint, undergrowth_nodes
from .undergrowth_nodes import LEAST_REACH, MIN_VIEWPORT_REACH, VIEWPORT_SPACING

GROUP = "Undergrowth"
_NOISE = NormalDist(0.5, 0.1)  # of the values of the noise that makes patches
_SNOWFIELD_DEPTH = 10.0  # metres: in summer and autumn, nothing grows where snow still lies
_FLOWERING_SEASONS = "SPRING", "SUMMER"
_SEEDS = 9973  # A larger seed would be rounded in single precision.
_TREE_KINDS = {tree.name: kind for kind, tree in enumerate(TREES)}


def is_undergrowth(target: Any) -> bool:
    """Return whether an object is a terrain's undergrowth, and still has its modifier."""
    is_plants = records.is_a(target, "plants") and bool(target.modifiers)
    return is_plants and records.is_a(getattr(target.modifiers[0], "node_group", None), "undergrowth")


def add(holder: Any) -> Any:
    """Return new undergrowth with no layers."""
    target = derived.add(holder, GROUP, bpy.data.meshes.new(GROUP), "plants", group=GROUP)
    target.name = f"{holder.parent.name} {GROUP}"
    target.ridgelift.collides = "NEVER"
    target.modifiers.new(GROUP, "NODES").node_group = undergrowth_nodes.group()
    return target


def write_land_uses(target: Any, rings: Sequence[Floats]) -> None:
    """Give the undergrowth's mesh a loose vertex for each layer, and then a face for each of these rings."""
    wanted = digest(rings, len(LAYERS))
    if derived.is_current(target, wanted):
        return
    mesh = derived.own_mesh(target)
    mesh.clear_geometry()
    ends = len(LAYERS) + np.cumsum([0, *map(len, rings)])
    faces = [range(start, end) for start, end in pairwise(ends)]
    mesh.from_pydata(np.vstack([np.zeros((len(LAYERS), 3)), *rings]).tolist(), [], faces)
    derived.mark_current(mesh, wanted, layers="")


def update(target: Any, settings: DressSettings, trees: Any) -> None:
    """Give the undergrowth its layers' rules, models and ground. `trees` is their scatter, or None."""
    holder = target.parent
    terrain = holder.parent
    standard = cache(
        lambda group, detail: scatters.models_in(model_sets.standard(group, settings.season, detail))
    )
    chosen = [_models_of(layer, terrain, settings, trees, standard) for layer in LAYERS]
    sources = {
        f"{group} {detail}": model_sets.standard(group, settings.season, detail)
        for group in (MODELS if settings.undergrowth else ())
        for detail in (FULL, REDUCED)
    }
    records.update(target, sources=sources)  # This keeps them in the file.
    members = [model for its in chosen for model in its]
    collection = model_sets.set_of(members, sources[f"{GROUP} {FULL}"]) if members else None
    order = scatters.models_in(collection)
    _write_layers(target.data, [[order.index(model) for model in its] for its in chosen])
    images = paint.images_of(terrain)
    family = [*terrain.children, *holder.children]
    values = {
        "Models": collection,
        "Ground": terrain,
        "Relief": records.find(family, "relief"),
        "Water": records.find(family, "water surface"),
        "Seed": float(len(LAYERS) * (settings.plant_seed % _SEEDS)),
        "Snow Depth": float(
            np.float32(settings.snow_depth if settings.season in ("WINTER", "SPRING") else _SNOWFIELD_DEPTH)
        ),
        **{f"{mask.title()} Paint": images.get(mask) for mask in undergrowth_nodes.MASKS},
    }
    model_sets.set_inputs(target.modifiers[0], values)


def _models_of(
    layer: Layer, terrain: Any, settings: DressSettings, trees: Any, standard: Callable[[str, int], list[Any]]
) -> list[Any]:
    """Return a layer's models for near in a render, for far, and for the viewport, or none if it is absent.

    Saplings are the standard young trees, so they are left out with their species. `standard` returns a
    group's models at a level of detail.
    """
    if not settings.undergrowth or (layer.model in FLOWERS and settings.season not in _FLOWERING_SEASONS):
        return []
    if (kind := _TREE_KINDS.get(layer.model)) is not None:
        rule = getattr(terrain.ridgelift_plants, TREES[kind].species.lower())
        is_standard = trees and model_sets.is_standard(compat.modifier_input(trees.modifiers[0], "Models"))
        if not (is_standard and settings.trees and rule.abundance) or rule.model or rule.models:
            return []
        group, details = "Trees", (FULL, REDUCED, CARD)
    else:
        group = next(name for name, its in MODELS.items() if layer.model in its)
        kind, details = list(MODELS[group]).index(layer.model), (FULL, FULL, REDUCED)
    levels = [standard(group, detail) for detail in details]
    return [level[kind % len(level)] for level in levels] if all(levels) else []


def _write_layers(mesh: Any, indices: list[list[int]]) -> None:
    """Store each layer's rule on its vertex. `indices` are those of its three models, or none."""
    if records.read(mesh)["layers"] == (wanted := digest(indices, LAYERS)):
        return
    rows = [
        {
            "layer": number,
            "spacing": layer.spacing if its else 0,
            "reach": layer.reach,
            "chances": layer.chances,
            "sizes": (*layer.sizes, layer.height),
            # Layers of one model share their patches.
            "patches": (1 / layer.patch_size, _patch_threshold(layer), sum(layer.model.encode()) % 97),
            "widening": layer.widening,
            "stiffness": 1 - layer.pliancy,
            "is_upright": layer.is_upright,
            "models": its or (0, 0, 0),
        }
        for number, (layer, its) in enumerate(zip(LAYERS, indices, strict=True))
    ]
    for name in rows[0]:
        values = np.zeros((len(mesh.vertices), *np.shape(rows[0][name])))
        values[: len(rows)] = [row[name] for row in rows][: len(values)]
        attributes.write(mesh, name, "FLOAT_VECTOR" if values.ndim > 1 else "FLOAT", values)
    records.update(mesh, layers=wanted)
    mesh.update()


def _patch_threshold(layer: Layer) -> float:
    """Return the value of the noise above which a layer's patches lie."""
    return _NOISE.inv_cdf(1 - layer.cover) if layer.cover < 1 else 0.0


def viewport_triangles(target: Any) -> float:
    """Return the most triangles that the viewport could show at a Viewport Reach of 1, on any one cover."""
    mesh, modifier = target.data, target.modifiers[0]
    order = scatters.models_in(compat.modifier_input(modifier, "Models"))
    if not order or "models" not in mesh.attributes:
        return 0.0
    spacing, reach, chances, indices = (
        attributes.read(mesh, name) for name in ("spacing", "reach", "chances", "models")
    )
    present = np.flatnonzero(spacing)
    mean_reach = np.maximum(reach[present], MIN_VIEWPORT_REACH) * (1 + LEAST_REACH) / 2
    counts = np.pi * (mean_reach / (spacing[present] * VIEWPORT_SPACING)) ** 2
    triangles = [
        attributes.triangle_count(order[int(index) % len(order)].data) for index in indices[present, 2]
    ]
    return float(((counts * triangles) @ chances[present]).max()) * compat.modifier_input(modifier, "Density")

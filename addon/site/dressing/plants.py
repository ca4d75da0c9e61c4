"""Trees, boulders, grass and undergrowth in Blender.

Each of the first three groups is a *scatter*: a mesh of loose points, on which a Geometry Nodes modifier
instances models. A point has the attributes "kind" (its model's index), "size", "turn" (Euler angles) and
"rank", and is shown if its rank is below the modifier's Density. They and the undergrowth are children of the
*holder*, the empty that holds a terrain's dressing.
"""

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats, Mask
from ....core.site.dressing.results import GROUPS, Dressing, Plants
from ....core.terrain.settings import DressSettings
from ...runtime import compat
from ...scene import attributes, records, scatters
from .. import derived, frames
from . import hand_edits, model_sets, plant_budget, plant_nodes, sway, undergrowth

_NO_PLANTS = Plants(np.empty((0, 3)), np.empty(0), np.empty(0, int), np.empty((0, 3)), np.empty(0))
# By group: the metres within which a render has full models, and reduced ones.
_DISTANCES = {"Trees": (90.0, 700.0), "Boulders": (400.0, 3000.0), "Grass": (150.0, 600.0)}
_LEANS = {"Trees": 0.028, "Boulders": 0.2, "Grass": 0.1}  # the most radians about X and about Y
_LEAN_FREQUENCIES = 137, 251  # A plant's yaw times these gives it a lean that is as good as random.


def scatters_of(holder: Any) -> list[Any]:
    """Return the scatters of a holder, which may be None."""
    return list(filter(scatters.is_scatter, holder.children)) if holder else []


def parts_of(holder: Any) -> dict[str, Any]:
    """Return the scatters and the undergrowth of a holder, which may be None, by their group."""
    children = holder.children if holder else ()
    found = (each for each in children if scatters.is_scatter(each) or undergrowth.is_undergrowth(each))
    return {records.read(each)["group"]: each for each in found}


def write(holder: Any, settings: DressSettings, dressing: Dressing, deleted: Collection[str]) -> None:
    """Bring a holder's plants up to date, but for the groups that the user has deleted."""
    parts = parts_of(holder)
    to_anchor = np.linalg.pinv(frames.anchor_to_site(holder.parent))
    earlier = {group for group, part in parts.items() if group not in GROUPS or scatters.has_levels(part)}
    for group in GROUPS:
        wanted = dressing.plants.get(group)
        if group not in parts and group not in deleted and wanted and len(wanted.ranks):
            parts[group] = _add_scatter(holder, group)
        if scatter := parts.get(group):
            _renew_modifier(scatter)
            _update(scatter, wanted or _NO_PLANTS, dressing.cleared.get(group), to_anchor)
    if undergrowth.GROUP not in {*parts, *deleted} and "Grass" in dressing.plants:
        parts[undergrowth.GROUP] = undergrowth.add(holder)
    if undergrowth.GROUP in parts:
        undergrowth.write_land_uses(parts[undergrowth.GROUP], dressing.land_uses)
    follow_choices(holder, settings, is_new=bool(parts.keys() - earlier))


def follow_choices(holder: Any, settings: DressSettings, is_new: bool = False) -> None:
    """Give a holder's plants the models of the season or the user's own, and the wind. It needs no job.

    The plants are fitted to the budget again if their models change, or if one of their objects `is_new`.
    """
    parts = {
        group: part for group, part in parts_of(holder).items() if not part.library and part.mode != "EDIT"
    }
    for scatter in filter(scatters.has_levels, parts.values()):
        is_new |= model_sets.apply(scatter, holder.parent, settings.season)
    if undergrowth.GROUP in parts:
        undergrowth.update(parts[undergrowth.GROUP], settings, parts.get("Trees"))
    sway.follow_wind(bpy.context.scene)
    if is_new:
        model_sets.remove_unused()
        keep_to_budget(bpy.context, settings.budget)


def keep_to_budget(context: Any, budget: int) -> list[str]:
    """Fit the scene's plants into a budget of viewport triangles, and return any warning. 0 is no limit."""
    if not budget:
        context.view_layer.update()  # New objects join the view layer.
    targets = [
        target
        for target in context.view_layer.objects
        if (scatters.has_levels(target) or undergrowth.is_undergrowth(target)) and not target.library
    ]
    return plant_budget.fit(context, targets, budget)


def _add_scatter(holder: Any, group: str) -> Any:
    """Return a new scatter with no points, whose modifier has no node group yet."""
    scatter = derived.add(holder, group, bpy.data.meshes.new(group), "plants", group=group)
    scatter.name = f"{holder.parent.name} {group}"
    scatter.ridgelift.collides = "NEVER" if group == "Grass" else "AUTO"
    scatter.modifiers.new(group, "NODES")
    return scatter


def _renew_modifier(scatter: Any) -> None:
    """Give a new scatter, or one from 0.7, the present node group. What the user has set is kept."""
    if scatters.has_levels(scatter):
        return
    modifier = scatter.modifiers[0]
    names = ("Density", "Size", "Models") if modifier.node_group else ()
    kept = {name: compat.modifier_input(modifier, name) for name in names}
    if modifier.node_group:  # It keeps the old inputs' values, on whose types Blender 5.2 would crash.
        flags = {name: getattr(modifier, name) for name in ("name", "show_viewport", "show_render")}
        scatter.modifiers.remove(modifier)
        modifier = scatter.modifiers.new(flags["name"], "NODES")
        modifier.show_viewport, modifier.show_render = flags["show_viewport"], flags["show_render"]
        scatter.modifiers.move(len(scatter.modifiers) - 1, 0)
    modifier.node_group = plant_nodes.group()
    distances = dict(zip(plant_nodes.DISTANCES, _DISTANCES[records.read(scatter)["group"]], strict=True))
    model_sets.set_inputs(modifier, {"Show in Viewport": True} | distances | kept)


def _update(scatter: Any, plants: Plants, is_cleared: Mask | None, to_anchor: Floats) -> None:
    """Give a scatter these plants, less those that the user has deleted, and after the user's own.

    `to_anchor` is the 4 by 4 matrix from the site's frame to the terrain's original space.
    """
    mesh = derived.own_mesh(scatter)
    is_wanted = hand_edits.wanted(mesh, plants.positions, to_anchor)
    if not derived.is_current(scatter, plants.digest):
        is_own = hand_edits.own_plants(mesh)
        own = read_points(mesh, np.eye(4)).where(is_own) if is_own.any() else _NO_PLANTS
        planted = plants.where(is_wanted)
        _write_points(mesh, own.joined(planted), _LEANS[records.read(scatter)["group"]])
        derived.mark_current(mesh, plants.digest, planted=hand_edits.keys_of(planted.positions).tobytes())
    is_cleared = is_wanted if is_cleared is None else is_cleared[is_wanted]
    is_cleared = np.pad(is_cleared, (len(mesh.vertices) - len(is_cleared), 0))
    name = scatters.CLEARED
    if name not in mesh.attributes or not np.array_equal(attributes.read(mesh, name), is_cleared):
        attributes.write(mesh, name, "BOOLEAN", is_cleared)
        mesh.update()


def read_points(mesh: Any, matrix: Floats) -> Plants:
    """Return the plants of a scatter's mesh, with their positions transformed by a 4 by 4 matrix."""
    return Plants(
        positions=transform_points(matrix, attributes.read(mesh, "position")).astype(np.float32),
        ranks=attributes.read(mesh, "rank"),
        kinds=attributes.read(mesh, "kind"),
        scales=attributes.read(mesh, "size"),
        yaws=attributes.read(mesh, "turn")[:, 2],
    )


def _write_points(mesh: Any, plants: Plants, max_lean: float) -> None:
    attributes.set_geometry(mesh, plants.positions)
    attributes.write(mesh, "rank", "FLOAT", plants.ranks)
    attributes.write(mesh, "kind", "INT", plants.kinds)
    attributes.write(mesh, "size", "FLOAT_VECTOR", plants.scales)
    leans = max_lean * np.sin(np.outer(plants.yaws, _LEAN_FREQUENCIES)) ** 3
    attributes.write(mesh, "turn", "FLOAT_VECTOR", np.column_stack([leans, plants.yaws]))

"""Plants whose detail follows a viewer who moves in every frame, as in a headset.

Evaluating a scatter again takes too long for that. So for a session its plants are divided into square
*tiles*. Each tile's proxies are joined into one mesh, which is also far quicker to draw than instances. The
nine tiles round the viewer are hidden, and a small copy of the scatter has just their points. All these
objects are temporary, and are found by name, since an undo may free them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ....core.runtime.arrays import Floats, Integers
from ...runtime import compat
from ...scene import attributes, coordinates, records, scatters
from . import ground_solid, inputs, model_sets, plant_budget, sway, undergrowth
from .joined_proxies import JoinedProxies
from .plant_nodes import COUNTS

KIND = "live plants"  # of the temporary objects' records
_PLANTS_PER_TILE, _MAX_TILES_ACROSS = 200, 32
_STEPS = {"Trees": 4.0, "Boulders": 8.0, "Grass": 3.0, undergrowth.GROUP: 1.5}  # metres between updates
_POINT_ATTRIBUTES = "position", "rank", "kind", "size", "turn", scatters.OWN_MODEL
_in_use: set[int] = set()  # the `session_uid`s of the running session's objects


@dataclass
class _Tiles:
    """A scatter's plants, by tile."""

    near_name: str  # of the small copy
    to_cells: Floats  # 4 by 4, from the world to columns and rows of tiles
    members: dict[tuple[int, int], Integers]  # each tile's points
    far_names: dict[tuple[int, int], str]  # each tile's object of proxies
    columns: dict[str, tuple[str, Any]]  # each attribute's type and values
    hidden: set[tuple[int, int]] = field(default_factory=set)

    def centre_on(self, position: Vector) -> None:
        """Give the small copy the points of the tiles round a position, and show the others' proxies."""
        column, row = np.floor(self.to_cells @ (*position[:], 1))[:2].astype(int).tolist()
        near = {(column + x, row + y) for x in (-1, 0, 1) for y in (-1, 0, 1)} & self.members.keys()
        copy: Any = bpy.data.objects.get(self.near_name)
        if near == self.hidden or not copy:
            return
        for tile in near ^ self.hidden:
            far: Any = bpy.data.objects.get(self.far_names.get(tile, ""))
            if far:
                far.delta_scale = (tile not in near,) * 3  # Hiding it would rebuild the dependency graph.
        self.hidden = near
        indices = np.concatenate([np.empty(0, int), *(self.members[tile] for tile in sorted(near))])
        mesh: Any = copy.data
        attributes.set_geometry(mesh, self.columns["position"][1][indices])
        for name, (data_type, values) in self.columns.items():
            attributes.write(mesh, name, data_type, values[indices])


@dataclass
class _Follower:
    """One object of plants, with the empty that is its Viewer."""

    viewer_name: str
    step: float  # in the scene's units
    tiles: _Tiles | None
    position: Vector

    def move(self, position: Vector) -> None:
        self.position = position
        viewer: Any = bpy.data.objects.get(self.viewer_name)
        if viewer:
            viewer.location = position
        if self.tiles:
            self.tiles.centre_on(position)


class LivePlants:
    """The scene's visible plants during a session. Positions are in the world's units."""

    def __init__(self, position: Any) -> None:
        self._followers: list[_Follower] = []
        self._grounds: list[ground_solid.Underfoot] = []
        self._position = Vector(position)

    def start(self, context: Any) -> None:
        """Replace the plants in the viewport until `stop`. After an edit, call it again."""
        self.stop()
        with context.temp_override(area=None):  # A headset ignores Local View.
            shown = [
                each for each in context.view_layer.objects if _shows_plants(each) and each.visible_get()
            ]
        with _fitted(context, shown):
            depsgraph = context.evaluated_depsgraph_get()
            originals = list(filter(_depends_on_viewer, shown))
            # Everything is read from the dependency graph before any object is added to the scene.
            made = [_stand_ins(original, depsgraph) for original in originals]
        for original, (copy, far, tiles) in zip(originals, made, strict=True):
            viewer = _mark(bpy.data.objects.new(f"{original.name} Viewer", None))
            model_sets.set_inputs(copy.modifiers[0], {"Viewer": viewer, "Show in Viewport": True})
            model_sets.set_inputs(original.modifiers[0], {"Show in Viewport": False})
            records.update(copy, original=original)
            for target in (copy, *far):
                target.matrix_world = original.matrix_world
                context.scene.collection.objects.link(target)
            step = _STEPS[records.read(original)["group"]] * coordinates.units_per_metre(context.scene)
            self._followers.append(_Follower(viewer.name, step, tiles, self._position))
            self._followers[-1].move(self._position)
        self._grounds = ground_solid.start(context, _mark)
        for ground in self._grounds:
            ground.move(self._position)

    def move(self, position: Any) -> None:
        """Follow the viewer to a position. A call updates one group at most."""
        self._position = position = Vector(position)
        if any(ground.move(position) for ground in self._grounds):
            return
        steps = [(position - each.position).length / each.step for each in self._followers]
        if steps and max(steps) > 1:
            self._followers[steps.index(max(steps))].move(position)

    def stop(self) -> None:
        """Delete the temporary objects, and show the plants as they were."""
        self._followers, self._grounds = [], []
        _in_use.clear()
        remove_leftovers()


def are_all_that_changed(depsgraph: Any) -> bool:
    """Return whether an update of the dependency graph has changed temporary objects, and no others."""
    blocks = (update.id.original for update in depsgraph.updates)
    changed = {block.session_uid for block in blocks if isinstance(block, bpy.types.Object)}
    return bool(changed) and changed <= _in_use


def remove_leftovers() -> None:
    """Delete the temporary objects that no session is using, as an undo or a saved file may hold."""
    if not _in_use:
        ground_solid.remove_leftovers()
    found: Any = [each for each in bpy.data.objects if records.is_a(each, KIND) and not each.library]
    if not (leftovers := [each for each in found if each.session_uid not in _in_use]):
        return
    for original in (records.read(each).get("original") for each in leftovers):
        if scatters.has_levels(original) or undergrowth.is_undergrowth(original):
            model_sets.set_inputs(original.modifiers[0], {"Show in Viewport": True})
    bpy.data.batch_remove([*leftovers, *(each.data for each in leftovers if each.data)])


@contextmanager
def _fitted(context: Any, targets: list[Any]) -> Iterator[None]:
    """Fit these plants to their least VR Budget for the code inside, since the scene may have grown."""
    looks = (inputs.settings_of(each.parent.parent) for each in targets if each.parent and each.parent.parent)
    budgets = [look.budget for look in looks if look and look.budget]
    before = {target.modifiers[0]: plant_budget.limits_of(target) for target in targets}
    try:
        if budgets:
            plant_budget.fit(context, targets, min(budgets))
        yield
    finally:
        for modifier, limits in before.items():
            model_sets.set_inputs(modifier, limits)


def _shows_plants(target: Any) -> bool:
    """Return whether an object is one of the file's own whose modifier shows plants in the viewport."""
    if target.library or not (scatters.has_levels(target) or undergrowth.is_undergrowth(target)):
        return False
    modifier = target.modifiers[0]
    return bool(modifier.show_viewport and compat.modifier_input(modifier, "Show in Viewport"))


def _depends_on_viewer(target: Any) -> bool:
    """Return whether the detail of an object's plants in the viewport depends on where the viewer is."""
    modifier = target.modifiers[0]
    if undergrowth.is_undergrowth(target):
        return all(compat.modifier_input(modifier, name) for name in ("Ground", "Viewport Reach"))
    return bool(compat.modifier_input(modifier, COUNTS[0]) < len(target.data.vertices))


def _mark(target: Any) -> Any:
    """Return an object, marked as temporary, which nothing renders, selects or collides with."""
    records.write(target, KIND)
    _in_use.add(target.session_uid)
    target.hide_render = target.hide_select = True
    target.ridgelift.collides = "NEVER"
    return target


def _stand_ins(original: Any, depsgraph: Any) -> tuple[Any, list[Any], _Tiles | None]:
    """Return a copy of an object of plants, and for a scatter its tiles' objects and the tiles."""
    copy = _mark(original.copy())
    copy.name, copy.parent = f"{original.name} Near", None
    for modifier in list(filter(sway.is_sway, copy.modifiers)):  # It would renew the plants at every frame.
        copy.modifiers.remove(modifier)
    if undergrowth.is_undergrowth(original):
        copy.data = original.data.copy()
        terrain = compat.modifier_input(original.modifiers[0], "Ground")
        mesh = bpy.data.meshes.new_from_object(terrain.evaluated_get(depsgraph))
        mesh.transform(original.matrix_world.inverted_safe() @ terrain.matrix_world)
        ground = _mark(bpy.data.objects.new(f"{original.name} Ground", mesh))
        model_sets.set_inputs(copy.modifiers[0], {"Ground": ground, "Crop Ground": False})
        return copy, [], None
    copy.data = bpy.data.meshes.new(copy.name)
    model_sets.set_inputs(copy.modifiers[0], {"Most in Viewport": 0})
    mesh = original.data
    columns = {
        name: (mesh.attributes[name].data_type, attributes.read(mesh, name))
        for name in _POINT_ATTRIBUTES
        if name in mesh.attributes
    }
    xy = columns["position"][1][:, :2]
    across = min(int(np.sqrt(len(xy) / _PLANTS_PER_TILE)) + 1, _MAX_TILES_ACROSS)
    to_cells = np.eye(4) * across / (np.ptp(xy, axis=0).max() + 1)
    to_cells[:2, 3] = -to_cells[0, 0] * xy.min(axis=0)

    def by_tile(positions: Floats) -> dict[tuple[int, int], Integers]:
        column, row = (positions[:, :2] * to_cells[0, 0] + to_cells[:2, 3]).astype(int).T
        order = np.argsort(keys := column * across + row, kind="stable")
        tiles, starts = np.unique(keys[order], return_index=True)
        return {
            divmod(int(key), across): its
            for key, its in zip(tiles, np.split(order, starts[1:]), strict=False)
        }

    shown = np.flatnonzero(scatters.is_shown(original))
    proxies = JoinedProxies.of(original, depsgraph)
    far = {}
    for tile, indices in by_tile(proxies.matrices[:, :3, 3]).items():
        name = f"{original.name} Far {tile}"
        far[tile] = _mark(bpy.data.objects.new(name, proxies.mesh(name, indices)))
    members: dict[tuple[int, int], Integers] = {
        tile: shown[indices] for tile, indices in by_tile(xy[shown]).items()
    }
    from_world = to_cells @ np.array(original.matrix_world.inverted_safe())
    names = {tile: each.name for tile, each in far.items()}
    return copy, list(far.values()), _Tiles(copy.name, from_world, members, names, columns)

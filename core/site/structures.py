"""What is built along the curves of runs, roads, streams and lakes: their surfaces, poles and nets.

*Works* are what the ground is cut and filled to meet. Those in `near` may change the ground round a curve's
own.
"""

from collections.abc import Sequence

import numpy as np

from ..geometry.mesh import Mesh, concatenate_meshes
from ..geometry.quad_mesh import grid_mesh
from .cache import cached
from .earthworks.grading import Works, grade
from .earthworks.patch import Surface, welded
from .earthworks.splitting import doubled_areas
from .earthworks.tiles import NaturalGround
from .lift.results import Furniture
from .modelling.lettering import title_of
from .modelling.model import group_parts
from .resort.areas import Area
from .resort.markers import markers_of
from .resort.settings import PisteSettings
from .resort.strips import Strip
from .results import PisteSurface

_MAX_CLIMB = 0.03  # the uphill gradient that a skier can glide over
_STREAM_DEPTH = 0.25  # metres from the ground to a stream's surface
_SQUARE_METRES_PER_HECTARE = 1e4


@cached
def graded_surface(
    shapes: Sequence[Strip | Area], surfaces: list[list[Surface]], near: list[Works]
) -> PisteSurface:
    """Return one mesh, facing up, from the triangles of each shape's parts in the terrain's tiles."""
    meshes, columns = [], [np.empty((0, 5))]
    for shape, parts in zip(shapes, surfaces, strict=True):
        corners = np.concatenate([np.empty((0, 3, 3)), *(part.corners for part in parts)])
        is_down = doubled_areas(corners) < 0
        corners[is_down] = corners[is_down, ::-1]
        vertices, faces = welded(corners)
        meshes.append(Mesh(vertices.astype(np.float32), faces[(faces != faces[:, [1, 2, 0]]).all(axis=1)]))
        if len(vertices):
            insets = np.zeros(len(vertices))
            for indices, distances, _ in (each.locate(vertices, 0) for each in near if each.is_piste):
                insets[indices] = np.maximum(insets[indices], -distances)
            across, gradients = shape.across_and_gradients(vertices)
            along, half_widths = shape.along_and_half_widths(vertices)
            columns.append(
                np.column_stack([across - shape.half_width, along, half_widths, gradients, insets])
            )
    return PisteSurface(concatenate_meshes(meshes), *np.concatenate(columns, dtype=np.float32).T.copy())


@cached
def stream_surface(ground: NaturalGround, streams: Sequence[Strip], near: list[Works]) -> PisteSurface:
    """Return ribbons of water on the finished ground, less the stretches that run in culverts or lakes."""
    meshes = []
    for stream in streams:
        xy, quads = grid_mesh(np.pad(np.stack(stream.sides(0), axis=1), ((0, 0), (0, 0), (0, 1))))
        graded = grade(near, np.column_stack([xy[:, :2], ground.heights(*xy.T[:2])]))
        is_open = np.isfinite(graded.heights) & (graded.distances > 0)
        vertices = np.column_stack([xy[:, :2], np.nan_to_num(graded.heights) + _STREAM_DEPTH])
        meshes.append(
            welded(vertices[quads[is_open[quads].all(axis=1)][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)])
        )
    mesh = concatenate_meshes(meshes)
    return PisteSurface(mesh, *np.zeros((5, len(mesh.vertices)), np.float32))


@cached
def run_furniture(
    ground: NaturalGround, runs: Sequence[Strip | Area], settings: PisteSettings, near: list[Works], name: str
) -> Furniture:
    """Return the poles, signs and nets of the named curve's runs, with their size and gradient in words."""
    strips = [run for run in runs if isinstance(run, Strip)]
    hectares = sum(run.polygon.area for run in runs if isinstance(run, Area)) / _SQUARE_METRES_PER_HECTARE
    facts = [f"{hectares:,.1f} ha"] if hectares else []
    warning = ""
    if strips:
        gradients = np.concatenate([strip.gradients for strip in strips])
        facts += [f"{sum(strip.length for strip in strips):,.0f} m", f"{gradients.max():.0%} at its steepest"]
        if gradients.min() < -_MAX_CLIMB:
            warning = "it climbs in places, where skiers would have to walk"
    titles = [title_of(name), *[""] * len(runs)]  # Only the top of the first has a sign.
    parts = group_parts(
        each
        for run, title in zip(runs, titles, strict=False)
        for each in markers_of(run, settings, ground.heights, near, title)
    )
    return Furniture(parts, ", ".join(facts), warning)

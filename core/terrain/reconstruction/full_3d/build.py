"""From a scan to a light mesh in full 3D."""

import os
import platform
from contextlib import ExitStack

import numpy as np

from ....geometry import mesh_decimation
from ....geometry.mesh_decimation import Mesh
from ....geometry.point_cloud import PointCloud
from ....runtime import progress
from ....runtime.arrays import Floats, vertex_normals
from ....runtime.errors import RidgeliftError
from ....runtime.jobs import Job, Worker, WorkerDied
from ...settings import TerrainSettings
from ...terrain_mesh import Terrain
from . import open3d_backend, rimls
from .samples import Samples, spacing_of

_FEWEST_SAMPLES, _MOST_SAMPLES = 30_000, 3_000_000
_MOST_MEASURED = 300_000
_SUPPORT = 1.6  # spacings from a sample
_CRUMB = 60  # faces
# On ARM, its threads nearly always end in "Failed to close loop".
_THREADS = 1 if platform.machine().lower() in ("arm64", "aarch64") else os.cpu_count() or 1


def build_solid(cloud: PointCloud, settings: TerrainSettings) -> Terrain:
    cloud = cloud.where(cloud.usable())
    if len(cloud.positions) < 20:
        raise RidgeliftError(
            f"a surface needs at least 20 usable points, and the scan has {len(cloud.positions)}"
        )
    middle = np.median(cloud.positions[:: len(cloud.positions) // 1000 + 1], axis=0)
    points, (expected, allowed) = cloud.positions - middle, settings.faces_for(len(cloud.positions))
    inner = points[:: len(points) // 5000 + 1]
    inner = inner[np.argsort(np.abs(inner).max(axis=1))[: 9 * len(inner) // 10]]
    if (spreads := np.linalg.eigvalsh(np.cov(inner.T)))[1] <= 1e-10 * spreads[2]:
        raise RidgeliftError("its points lie along a line, so they make no surface")
    with ExitStack() as stack:
        worker = None
        if settings.method != "RIMLS":
            worker = Worker()
            stack.callback(worker.end)
            worker.warm_up(open3d_backend.warm_up)  # It loads while the normals are found.
        with progress.stage("Finding normals", 0, 0.25):
            spacing, area = spacing_of(points)
            wanted = np.clip(expected, _FEWEST_SAMPLES, _MOST_SAMPLES)
            spacing = max(spacing, np.sqrt(area / wanted), settings.smoothing / 2)
            samples = Samples.of(points, cloud.colours, spacing)
        with progress.stage("Reconstructing the surface", 0.25, 0.75):
            mesh = _surface(samples, settings.method, worker)
    with progress.stage("Decimating", 0.75, 0.9):
        is_supported = samples.nearest(mesh[0])[0] < _SUPPORT
        mesh = mesh_decimation.without_crumbs(
            mesh_decimation.part_of(mesh, is_supported[mesh[1]].all(axis=1)), _CRUMB
        )
        if not len(mesh[1]):
            raise RidgeliftError("its points make no surface")
        mesh, notes = _lightened(mesh, allowed, settings.max_error)
    with progress.stage("Fitting to the points", 0.9, 1):
        measured = points[:: len(points) // _MOST_MEASURED + 1]
        measured = measured[samples.nearest(measured)[0] < 3]
        vertices, error, misses = _fitted(mesh, measured, samples.spacing, is_free=not settings.smoothing)
        distances, nearest = samples.nearest(vertices)
    return Terrain(
        vertices + middle,
        mesh[1],
        error,
        (1 / (1 + np.maximum(distances - 1, 0) ** 2)).astype(np.float32),
        len(points),
        len(points),
        float(np.sqrt(np.mean(misses**2))),
        float(misses.max()),
        notes=notes,
        is_solid=True,
        colours=None if samples.colours is None else samples.colours[nearest].round().astype(np.uint8),
    )


def _surface(samples: Samples, method: str, worker: Worker | None) -> Mesh:
    if not worker:
        return rimls.surface_of(samples, 0.8 * samples.spacing)
    points = samples.places, samples.normals, samples.spacing

    def run(worker: Worker, threads: int) -> Mesh:
        if method == "POISSON":
            return Job(worker, open3d_backend.poisson, *points, threads).result()
        return Job(worker, open3d_backend.ball_pivot, *points).result()

    try:
        return run(worker, _THREADS)
    except WorkerDied:
        return run(Worker(), 1)


def _lightened(mesh: Mesh, budget: int, bound: float) -> tuple[Mesh, tuple[str, ...]]:
    """Under a bound, a third of the faces go at a time, while the full surface stays that near."""
    probes = mesh[0][:: len(mesh[0]) // 50_000 + 1]
    light = mesh_decimation.decimated(mesh, budget, keeps_boundary=True)
    light = mesh_decimation.decimated(light, budget, keeps_boundary=False)
    if not 0 < len(light[1]) <= budget:
        raise RidgeliftError(f"it is in too many pieces for {budget:,} faces")

    def is_near(each: Mesh) -> bool:
        return bool(
            np.linalg.norm(mesh_decimation.nearest_on(each, probes)[1] - probes, axis=1).max() <= bound
        )

    if bound and not is_near(light):
        return light, (f"The error bound of {bound:g} m was not met: the faces ran out",)
    while bound:
        lighter = mesh_decimation.decimated(light, 2 * len(light[1]) // 3, keeps_boundary=True)
        if not 50 < len(lighter[1]) < 0.9 * len(light[1]) or not is_near(lighter):
            break
        light = lighter
    return light, ()


def _fitted(mesh: Mesh, points: Floats, spacing: float, is_free: bool) -> tuple[Floats, Floats, Floats]:
    """Vertices moved towards the points, the RMS distance round each, and each point's distance."""
    vertices, faces = mesh
    if is_free:
        nearest, feet = mesh_decimation.nearest_on(mesh, points)
        normals, corners, offsets = vertex_normals(vertices, faces), faces[nearest], points - feet
        weights = (np.linalg.norm(offsets, axis=1) < spacing / 2)[:, None] * mesh_decimation.shares_in(
            vertices[corners], feet
        )
        heights = np.einsum("pci,pi->pc", normals[corners], offsets)
        pulls, totals = (
            np.bincount(corners.ravel(), each.ravel(), len(vertices)) for each in (weights * heights, weights)
        )
        vertices = vertices + normals * (pulls / (totals + 1))[:, None]
    nearest, feet = mesh_decimation.nearest_on((vertices, faces), points)
    misses, corners = np.linalg.norm(points - feet, axis=1), faces[nearest].ravel()
    squared, counts = (np.bincount(corners, each, len(vertices)) for each in (np.repeat(misses**2, 3), None))
    return vertices, np.sqrt(squared / np.maximum(counts, 1)).astype(np.float32), misses

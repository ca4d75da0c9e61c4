"""Reconstructing a scan in full 3D, and decimating the result.

The points are first reduced to samples, which are evenly spaced and have normals. The surface is built on
those, and is then fitted to the points.
"""

import os
import platform
from contextlib import ExitStack

import numpy as np

from ....geometry import mesh_decimation
from ....geometry.mesh import Mesh, vertex_normals
from ....geometry.point_cloud import PointCloud
from ....runtime import progress
from ....runtime.arrays import Floats
from ....runtime.errors import RidgeliftError
from ....runtime.jobs import Job, Worker, WorkerDied
from ...settings import TerrainSettings
from ...terrain_mesh import Terrain
from . import open3d_backend, rimls
from .samples import Samples, spacing_of

# Checking the points.
_MIN_POINTS = 20
_MEDIAN_SAMPLES = 1000  # about how many points give the centre
_COLLINEARITY_SAMPLES = 5000
_MIN_VARIANCE_RATIO = 1e-10  # of the second principal axis to the first

# Reconstructing.
_MIN_SAMPLES = 30_000
_MAX_SAMPLES = 3_000_000
_RIMLS_CELL_SIZE = 0.8  # sample spacings
# On ARM, Open3D's Poisson threads nearly always end in "Failed to close loop".
_THREADS = 1 if platform.machine().lower() in ("arm64", "aarch64") else os.cpu_count() or 1
_SUPPORT_SPACINGS = 1.6  # sample spacings. Surface farther than this from every sample is trimmed.
_MIN_COMPONENT_FACES = 60

# Decimating to an error bound, and measuring the error.
_BOUND_PROBES = 50_000  # vertices of the dense surface, at which the bound is tested
_MIN_BOUNDED_FACES = 50
_STALLED_FRACTION = 0.9  # Decimation that leaves this much of a mesh has stalled.
_MAX_MEASURED_POINTS = 300_000
_OUTLIER_SPACINGS = 3  # Points farther than this from every sample are left out of the error.


def build_solid(cloud: PointCloud, settings: TerrainSettings) -> Terrain:
    """Return the surface through all of a cloud's usable points, by the settings' method and face budget."""
    cloud = cloud.where(cloud.usable())
    if len(cloud.positions) < _MIN_POINTS:
        raise RidgeliftError(
            f"a surface needs at least {_MIN_POINTS} usable points, and the scan has {len(cloud.positions)}"
        )
    centre = np.median(cloud.positions[:: len(cloud.positions) // _MEDIAN_SAMPLES + 1], axis=0)
    points = cloud.positions - centre
    expected, allowed = settings.faces_for(len(cloud.positions))
    _refuse_collinear(points)
    with ExitStack() as stack:
        worker = None
        if settings.method != "RIMLS":
            worker = Worker()
            stack.callback(worker.end)
            worker.warm_up(open3d_backend.warm_up)  # It loads while the normals are found.
        with progress.stage("Finding normals", 0, 0.25):
            spacing, area = spacing_of(points)
            sample_count = np.clip(expected, _MIN_SAMPLES, _MAX_SAMPLES)
            spacing = max(spacing, np.sqrt(area / sample_count), settings.smoothing / 2)
            samples = Samples.of(points, cloud.colors, spacing)
        with progress.stage("Reconstructing the surface", 0.25, 0.75):
            mesh = _surface(samples, settings.method, worker)
    with progress.stage("Decimating", 0.75, 0.9):
        distances, _ = samples.nearest(mesh.vertices)  # in sample spacings
        is_supported = distances < _SUPPORT_SPACINGS
        mesh = mesh_decimation.part_of(mesh, is_supported[mesh.faces].all(axis=1))
        mesh = mesh_decimation.without_small_components(mesh, _MIN_COMPONENT_FACES)
        if not len(mesh.faces):
            raise RidgeliftError("its points make no surface")
        mesh, notes = _decimated(mesh, allowed, settings.max_error)
    with progress.stage("Fitting to the points", 0.9, 1):
        measured = points[:: len(points) // _MAX_MEASURED_POINTS + 1]
        distances, _ = samples.nearest(measured)
        measured = measured[distances < _OUTLIER_SPACINGS]
        vertices, error, residuals = _fitted(mesh, measured, samples.spacing, may_move=not settings.smoothing)
        distances, nearest = samples.nearest(vertices)
    return Terrain(
        vertices=vertices + centre,
        faces=mesh.faces,
        error=error,
        # It is 1 within one spacing of a sample, and falls towards 0 beyond.
        confidence=(1 / (1 + np.maximum(distances - 1, 0) ** 2)).astype(np.float32),
        ground_points=len(points),
        points_covered=len(points),
        rms_error=float(np.sqrt(np.mean(residuals**2))),
        max_error=float(residuals.max()),
        notes=notes,
        is_solid=True,
        colors=None if samples.colors is None else samples.colors[nearest].round().astype(np.uint8),
    )


def _refuse_collinear(points: Floats) -> None:
    """Raise an error if the nine tenths of the points that are nearest to the origin lie along a line."""
    inner = points[:: len(points) // _COLLINEARITY_SAMPLES + 1]
    inner = inner[np.argsort(np.abs(inner).max(axis=1))[: 9 * len(inner) // 10]]
    variances = np.linalg.eigvalsh(np.cov(inner.T))
    if variances[1] <= _MIN_VARIANCE_RATIO * variances[2]:
        raise RidgeliftError("its points lie along a line, so they make no surface")


def _surface(samples: Samples, method: str, worker: Worker | None) -> Mesh:
    """Return the dense mesh, from Open3D in the worker, or from RIMLS if there is no worker.

    If Open3D crashes, it is run once more on one thread.
    """
    if not worker:
        return rimls.surface_of(samples, _RIMLS_CELL_SIZE * samples.spacing)
    points = samples.positions, samples.normals, samples.spacing

    def run(worker: Worker, threads: int) -> Mesh:
        """Return the mesh that Open3D makes in this worker."""
        if method == "POISSON":
            return Job(worker, open3d_backend.poisson, *points, threads).result()
        return Job(worker, open3d_backend.ball_pivot, *points).result()

    try:
        return run(worker, _THREADS)
    except WorkerDied:
        return run(Worker(), threads=1)


def _decimated(mesh: Mesh, budget: int, max_error: float) -> tuple[Mesh, tuple[str, ...]]:
    """Return the mesh decimated to the budget, and notes.

    With a `max_error`, a third of the faces then go at a time, while the dense surface stays that near.
    """
    probes = mesh.vertices[:: len(mesh.vertices) // _BOUND_PROBES + 1]
    decimated = mesh_decimation.decimated(mesh, budget, keeps_boundary=True)
    decimated = mesh_decimation.decimated(decimated, budget, keeps_boundary=False)
    if not 0 < len(decimated.faces) <= budget:
        raise RidgeliftError(f"it is in too many pieces for {budget:,} faces")

    def is_near(candidate: Mesh) -> bool:
        """Return whether every probe lies within the error bound of the candidate."""
        _, closest = mesh_decimation.closest_on_mesh(candidate, probes)
        return bool(np.linalg.norm(closest - probes, axis=1).max() <= max_error)

    if not max_error:
        return decimated, ()
    if not is_near(decimated):
        return decimated, (f"The error bound of {max_error:g} m was not met: the faces ran out",)
    while True:
        smaller = mesh_decimation.decimated(decimated, 2 * len(decimated.faces) // 3, keeps_boundary=True)
        has_shrunk = _MIN_BOUNDED_FACES < len(smaller.faces) < _STALLED_FRACTION * len(decimated.faces)
        if not has_shrunk or not is_near(smaller):
            break
        decimated = smaller
    return decimated, ()


def _fitted(mesh: Mesh, points: Floats, spacing: float, may_move: bool) -> tuple[Floats, Floats, Floats]:
    """Return the vertices, the RMS distance of the points round each, and every point's distance.

    Distances are from the mesh. If the vertices `may_move`, each is first moved along its normal by the mean
    offset of the points near it.
    """
    vertices, faces = mesh
    if may_move:
        nearest, closest = mesh_decimation.closest_on_mesh(mesh, points)
        normals = vertex_normals(vertices, faces)
        corners = faces[nearest]
        offsets = points - closest
        is_close = np.linalg.norm(offsets, axis=1) < spacing / 2
        weights = is_close[:, None] * mesh_decimation.barycentric_weights(vertices[corners], closest)
        heights = np.einsum("pci,pi->pc", normals[corners], offsets)
        weighted_offsets = np.bincount(corners.ravel(), (weights * heights).ravel(), len(vertices))
        totals = np.bincount(corners.ravel(), weights.ravel(), len(vertices))
        vertices = vertices + normals * (weighted_offsets / (totals + 1))[:, None]
    nearest, closest = mesh_decimation.closest_on_mesh(Mesh(vertices, faces), points)
    residuals = np.linalg.norm(points - closest, axis=1)
    corners = faces[nearest].ravel()
    squared = np.bincount(corners, np.repeat(residuals**2, 3), len(vertices))
    counts = np.bincount(corners, minlength=len(vertices))
    return vertices, np.sqrt(squared / np.maximum(counts, 1)).astype(np.float32), residuals

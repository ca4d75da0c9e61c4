"""Carrying on from an earlier bake, whose clip holds the skin but not the nodes that were simulated.

The nodes are fitted to the skin by least squares. Those that it does not decide, as inside a jelly, follow
their neighbours as locally linear embedding has it (Roweis and Saul 2000). A `model` is one discretized body.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from ...geometry.transforms import compose
from ...runtime.arrays import Floats, Integers
from .packing import Model
from .shape_matching import fit_rigid_motion
from .state import SoftArrays

_NEIGHBOURS = 10
_SMOOTHNESS = 1e-2  # the weight of a node's neighbours, where a vertex's is 1
_RIDGE = 1e-6  # It makes the systems regular.


def past_nodes(model: Model, frames: slice) -> Floats:
    """Return (frames, nodes, 3) world positions with which the skin plays these frames of the body's past."""
    body = model.jelly
    assert body.past is not None
    skin, past = body.skin_positions, body.past[frames]
    rotations, translations = fit_rigid_motion(skin, past, np.ones(len(skin)))
    deformations = (past - translations[:, None]) @ rotations - skin
    binding = _matrix(*model.binding, len(model.rest))
    roughness = _roughness(model.rest)
    system = (
        binding.T @ binding + _SMOOTHNESS * (roughness.T @ roughness) + _RIDGE * sparse.eye(len(model.rest))
    )
    solved = splu(system.tocsc()).solve(binding.T @ deformations.swapaxes(0, 1).reshape(len(skin), -1))
    nodes = model.rest + solved.reshape(len(model.rest), -1, 3).swapaxes(0, 1)
    return nodes @ rotations.swapaxes(1, 2) + translations[:, None]


def _matrix(columns: Integers, values: Floats, width: int) -> sparse.csr_array:
    """Return the sparse matrix whose every row has these values in these columns."""
    rows = np.arange(len(columns)).repeat(columns.shape[1])
    return sparse.csr_array((values.ravel(), (rows, columns.ravel())), (len(columns), width))


def _roughness(nodes: Floats) -> sparse.csr_array:
    """Return the matrix that gives each node's value less its neighbours' linear estimate of it."""
    neighbours = KDTree(nodes).query(nodes, range(2, min(_NEIGHBOURS + 1, len(nodes)) + 1))[1]
    offsets = nodes[neighbours] - nodes[:, None]
    gram = offsets @ offsets.swapaxes(1, 2)
    gram += (_RIDGE * np.trace(gram, axis1=1, axis2=2)[:, None, None] + 1e-30) * np.eye(neighbours.shape[1])
    weights = np.linalg.solve(gram, np.ones((*neighbours.shape, 1)))[..., 0]
    weights /= weights.sum(axis=1, keepdims=True)
    return sparse.eye_array(len(nodes), format="csr") - _matrix(neighbours, weights, len(nodes))


def resume(arrays: SoftArrays, models: Sequence[Model], fps: float) -> Floats:
    """Give each body that has a past the shape and the velocity that it had at its start.

    Return for every body the matrix that takes it, as it now is, back to its rest shape: (bodies, 4, 4).
    """
    to_rest = np.tile(np.eye(4), (len(models), 1, 1))
    for index, model in enumerate(models):
        if model.jelly.past is None:
            continue
        before, now, after = past_nodes(model, slice(-3, None))
        # A clip that ends at the start holds its last shape afterwards.
        has_ended = np.allclose(model.jelly.past[-1], model.jelly.past[-2], rtol=0)
        nodes = slice(*arrays.bodies["nodes"][index])
        arrays.positions[nodes] = now
        arrays.velocities[nodes] = (now - before if has_ended else (after - before) / 2) * fps
        to_rest[index] = compose(*fit_rigid_motion(now, model.rest, model.masses))
        probes = arrays.probes
        own = (nodes.start <= probes["nodes"][:, 0]) & (probes["nodes"][:, 0] < nodes.stop)
        corners = arrays.positions[probes["nodes"][own]]
        probes["safe_position"][own] = np.einsum("pn,pnx->px", probes["weights"][own], corners)
    return to_rest

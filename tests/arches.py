"""A stone arch on level ground, whose surface is known: half a torus, about the origin."""

import numpy as np

SPAN, GIRTH, PLOT = 10.0, 2.5, 18.0


def rise_from(points):
    """The signed distance, positive in the air."""
    x, y, z = points.T
    return np.minimum(np.hypot(np.hypot(x, z) - SPAN, y) - GIRTH, z)


def scanned(count, noise=0.01, seed=0):
    random, stone = np.random.default_rng(seed), 2 * np.pi**2 * SPAN * GIRTH
    share = stone / (stone + 2 * PLOT**2)
    along, around, chance = random.uniform(
        0, (np.pi, 2 * np.pi, SPAN + GIRTH), (int(1.25 * share * count), 3)
    ).T
    radii = SPAN + GIRTH * np.cos(around)
    arch = np.column_stack([radii * np.cos(along), GIRTH * np.sin(around), radii * np.sin(along)])[
        chance < radii
    ]
    ground = random.uniform(-1, 1, (int((1 - share) * count), 3)) * (PLOT, PLOT / 2, 0)
    points = np.vstack([arch, ground[rise_from(ground) >= 0]])
    return points + random.normal(0, noise, points.shape)


def area():
    return 2 * np.pi**2 * SPAN * GIRTH + 2 * PLOT**2 - 2 * np.pi * GIRTH**2


def judged(vertices, faces):
    """The mesh's RMS distance from the surface by area, its area, and the share of it that faces the air."""
    corners = vertices[faces]
    crossed = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(crossed, axis=1) / 2
    probes = np.einsum("fc,fci->fi", np.random.default_rng(0).dirichlet((1, 1, 1), len(faces)), corners)
    is_outward = rise_from(probes + 0.01 * crossed / (areas[:, None] + 1e-30)) > rise_from(probes)
    error = np.sqrt(np.average(rise_from(probes) ** 2, weights=areas))
    return error, areas.sum(), np.average(is_outward, weights=areas)

"""A stone arch on level ground, whose surface is known: half a torus, about the origin."""

import numpy as np

SPAN = 10.0  # metres, the torus's major radius
GIRTH = 2.5  # metres, its minor radius
PLOT = 18.0  # metres. The ground is twice this along X, and this along Y.


def rise_from(points):
    """Return each point's signed distance from the surface, positive in the air."""
    x, y, z = points.T
    return np.minimum(np.hypot(np.hypot(x, z) - SPAN, y) - GIRTH, z)


def scanned(count, noise=0.01, seed=0):
    """Return about `count` points, spread evenly over the arch and the ground. `noise` is in metres."""
    random = np.random.default_rng(seed)
    arch_area = 2 * np.pi**2 * SPAN * GIRTH
    arch_fraction = arch_area / (arch_area + 2 * PLOT**2)
    along, around, thresholds = random.uniform(
        0, (np.pi, 2 * np.pi, SPAN + GIRTH), (int(1.25 * arch_fraction * count), 3)
    ).T
    radii = SPAN + GIRTH * np.cos(around)
    arch = np.column_stack([radii * np.cos(along), GIRTH * np.sin(around), radii * np.sin(along)])[
        thresholds < radii
    ]
    ground = random.uniform(-1, 1, (int((1 - arch_fraction) * count), 3)) * (PLOT, PLOT / 2, 0)
    points = np.vstack([arch, ground[rise_from(ground) >= 0]])
    return points + random.normal(0, noise, points.shape)


def area():
    """Return the true area of the arch and the ground, in m²."""
    return 2 * np.pi**2 * SPAN * GIRTH + 2 * PLOT**2 - 2 * np.pi * GIRTH**2


def judged(vertices, faces):
    """Return a mesh's RMS distance from the surface, its area, and the fraction of it that faces the air."""
    corners = vertices[faces]
    crossed = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(crossed, axis=1) / 2
    probes = np.einsum("fc,fci->fi", np.random.default_rng(0).dirichlet((1, 1, 1), len(faces)), corners)
    is_outward = rise_from(probes + 0.01 * crossed / (areas[:, None] + 1e-30)) > rise_from(probes)
    error = np.sqrt(np.average(rise_from(probes) ** 2, weights=areas))
    return error, areas.sum(), np.average(is_outward, weights=areas)

"""Simulating ragdolls without Blender, and measuring what they do. The tests use it too.

A link is a bone of a ragdoll, and a pose has a 4 x 4 world matrix for each link. An actor is a ragdoll with
its animation. A body's shape is a convex core with a ball at each corner. Lengths are in metres.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ridgelift.core.geometry.rotation_arrays import to_matrices
from ridgelift.core.geometry.transforms import compose
from ridgelift.core.physics.collision.collider import StaticCollider
from ridgelift.core.physics.rigid.actor import Actor, Environment
from ridgelift.core.physics.rigid.animated import AnimatedSimulation
from ridgelift.core.physics.skeleton.limbs import joint_angles
from ridgelift.core.physics.skeleton.ragdoll import Ragdoll
from ridgelift.core.runtime.arrays import Floats, Records

FPS = 24
Height = Callable[[Floats], Floats]  # It returns the ground's Z under each of an array of positions.
_SAMPLES_ACROSS = 9  # points along each side of the square of ground that is tested under a corner


def placed(position: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0), scale: float = 1) -> Floats:
    """Return a 4 x 4 matrix. `turn` is a rotation vector, in radians."""
    return compose(scale * Rotation.from_rotvec(turn).as_matrix(), position)


def posed(doll: Ragdoll, matrix: Floats, rotations: Floats | None = None) -> Floats:
    """Return each link's world matrix, for an armature whose own is `matrix`.

    `rotations` has a rotation vector for each link, away from its rest pose.
    """
    links = np.empty_like(doll.rest)
    for link, parent in enumerate(doll.parents):
        rest_to_world = links[parent] @ np.linalg.inv(doll.rest[parent]) if link else matrix
        rotation = (0, 0, 0) if rotations is None else rotations[link]
        links[link] = rest_to_world @ doll.rest[link]
        links[link] = links[link] @ placed(turn=rotation)
    return links


def actor(
    doll: Ragdoll,
    links: Any,
    seconds: float = 3,
    velocity: ArrayLike = (0, 0, 0),
    strength: float = 0,
    **fields: Any,
) -> Actor:
    """Return an actor whose animation is `links`: one pose, or a function from seconds to a pose.

    It starts with `velocity`, and at a `strength` of 0 it is limp. Other keywords are fields of `Actor`.
    """
    frame_count = round(seconds * FPS) + 1
    # There is one more pose before the start, from which the simulation takes the first velocity.
    poses = np.array([links(frame / FPS) if callable(links) else links for frame in range(-1, frame_count)])
    poses[0, :, :3, 3] -= np.divide(velocity, FPS)
    strengths = np.zeros((frame_count, len(doll.bodies))) + strength
    plain = Actor(
        name="it",
        ragdoll=doll,
        animation=poses[1:],
        lead=poses[:3],
        strengths=strengths,
        stay=np.ones(frame_count),
        pinned=strengths < 0,
    )
    return replace(plain, **fields)


def ground(
    slope: float = 0, cell: float = 100, cells: int = 2, bumps: float = 0, **fields: Any
) -> tuple[StaticCollider, Height]:
    """Return a square grid around the origin, and a function that gives its height.

    It falls towards +X by `slope` degrees, and has `cells` cells of `cell` metres along a side. `bumps` is
    the standard deviation of the noise in its heights. Other keywords are fields of `StaticCollider`.
    """
    coordinates = (np.arange(cells + 1) - cells / 2) * cell
    x, y = np.meshgrid(coordinates, coordinates)
    z = bumps * np.random.default_rng(1).normal(size=x.shape) - x * np.tan(np.radians(slope))
    first_corners = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    faces = (first_corners[:, None] + (0, 1, cells + 2, 0, cells + 2, cells + 1)).reshape(-1, 3)

    def height(positions: Floats) -> Floats:
        in_cells = np.moveaxis(positions[..., :2], -1, 0) / cell + cells / 2
        indices, (u, v) = np.divmod(in_cells, 1)
        column, row = indices.astype(int)
        # A cell's two triangles share its diagonal, and differ in their third corner.
        third_corner = np.where(u > v, z[row, column + 1], z[row + 1, column])
        return (
            z[row, column]
            + np.maximum(u, v) * (third_corner - z[row, column])
            + np.minimum(u, v) * (z[row + 1, column + 1] - third_corner)
        )

    vertices = np.column_stack([x.ravel(), y.ravel(), z.ravel()])
    return StaticCollider(vertices, faces, np.eye(4)[None], **fields), height


@dataclass
class Run:
    """A finished simulation, and measures of it."""

    bodies: Records  # a `Body` by frame and body
    play: AnimatedSimulation  # as it is after the last frame

    @classmethod
    def of(cls, actors: list[Actor], *colliders: StaticCollider, **environment: Any) -> Self:
        """Return the run of these actors through all their frames. Keywords are fields of `Environment`."""
        play = AnimatedSimulation(actors, Environment(1, FPS, colliders, **environment))
        return cls(np.array([play.rigid_model.bodies.copy() for _ in play.frames()]), play)

    @property
    def states(self) -> Records:
        """A `BodyState` by frame and body."""
        return self.bodies["state"]

    @property
    def models(self) -> Records:
        """Each body's `BodyModel` at the first frame."""
        return self.bodies["model"][0]

    @property
    def centres(self) -> Floats:
        """Each body's centre of mass in the world, as (frames, bodies, 3)."""
        rotations = to_matrices(self.states["rotation"])
        return self.states["position"] + np.einsum("fbij,fbj->fbi", rotations, self.bodies["model"]["centre"])

    @property
    def mass_centre(self) -> Floats:
        """The centre of mass of all the bodies together, as (frames, 3)."""
        return np.average(self.centres, axis=1, weights=self.models["mass"])

    @property
    def corners(self) -> Floats:
        """The corners of all the bodies' cores in the world, as (frames, corners, 3)."""
        corner_counts = self.models["end_corner"] - self.models["first_corner"]
        owners = np.repeat(range(self.states.shape[1]), corner_counts)
        local_corners = self.play.simulation.hulls.corners[:, :3]
        rotations = to_matrices(self.states["rotation"])[:, owners]
        return self.states["position"][:, owners] + np.einsum("fcij,cj->fci", rotations, local_corners)

    def penetration(self, height: Height) -> Floats:
        """Return, for each frame, the greatest depth to which the ground enters the ball at any corner."""
        corners = self.corners
        radii = np.broadcast_to(self.play.simulation.hulls.corners[:, 3], corners.shape[:2])
        depths = height(corners) - corners[..., 2] + radii
        # The nearest ground may not be straight below, so a square of it is tested under each close ball.
        is_close = (-radii < depths) & (depths < radii)
        across = np.linspace(-1, 1, _SAMPLES_ACROSS)
        square = np.stack(np.meshgrid(across, across), axis=2).reshape(-1, 2)
        offsets = radii[is_close, None, None] * square
        drops = corners[is_close, 2:] - height(corners[is_close, None, :2] + offsets)
        depths[is_close] = radii[is_close] - np.sqrt((offsets**2).sum(axis=2) + drops**2).min(axis=1)
        return depths.max(axis=1)

    @property
    def overshoot(self) -> Floats:
        """The most that any joint is beyond its limits at each frame, in degrees.

        It is worked out from the bodies' rotations, and not from the simulation's own joint angles.
        """
        children = np.flatnonzero(self.bodies["model"]["parent"][-1] >= 0)
        models = self.models[children]
        rotations = to_matrices(self.states["rotation"])
        sockets = rotations[:, models["parent"]] @ to_matrices(models["socket"])
        in_sockets = sockets.swapaxes(2, 3) @ rotations[:, children]
        angles = np.radians([[joint_angles(rotation, 0) for rotation in frame] for frame in in_sockets])
        low, high = np.moveaxis(models["limits"], -1, 0)
        return np.degrees(np.maximum(low - angles, angles - high).max(axis=(1, 2)))

    @property
    def jitter(self) -> Floats:
        """The furthest that any corner moves from each frame to the next."""
        return np.linalg.norm(np.diff(self.corners, axis=0), axis=2).max(axis=1)

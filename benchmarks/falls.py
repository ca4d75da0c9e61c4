"""Simulating dolls without Blender, and measuring what they do. The tests use it too."""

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
Height = Callable[[Floats], Floats]


def placed(place: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0), scale: float = 1) -> Floats:
    return compose(scale * Rotation.from_rotvec(turn).as_matrix(), place)


def posed(doll: Ragdoll, matrix: Floats, turns: Floats | None = None) -> Floats:
    """Its links in the world. `turns` are rotation vectors, by link."""
    links = np.empty_like(doll.rest)
    for link, parent in enumerate(doll.parents):
        links[link] = (links[parent] @ np.linalg.inv(doll.rest[parent]) if link else matrix) @ doll.rest[link]
        links[link] = links[link] @ placed(turn=(0, 0, 0) if turns is None else turns[link])
    return links


def actor(
    doll: Ragdoll,
    links: Any,
    seconds: float = 3,
    velocity: ArrayLike = (0, 0, 0),
    strength: float = 0,
    **more: Any,
) -> Actor:
    """`links` are one pose, or a function of time."""
    count, bodies = round(seconds * FPS) + 1, len(doll.bodies)
    series = np.array([links(frame / FPS) if callable(links) else links for frame in range(-1, count)])
    series[0, :, :3, 3] -= np.divide(velocity, FPS)
    strengths = np.zeros((count, bodies)) + strength
    return replace(
        Actor("it", doll, series[1:], series[:3], strengths, np.ones(count), strengths < 0), **more
    )


def ground(
    slope: float = 0, cell: float = 100, cells: int = 2, bumps: float = 0, **more: Any
) -> tuple[StaticCollider, Height]:
    """A square grid that falls towards +X, and a function that gives its height."""
    line = (np.arange(cells + 1) - cells / 2) * cell
    x, y = np.meshgrid(line, line)
    z = bumps * np.random.default_rng(1).normal(size=x.shape) - x * np.tan(np.radians(slope))
    first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    faces = (first[:, None] + (0, 1, cells + 2, 0, cells + 2, cells + 1)).reshape(-1, 3)

    def height(places: Floats) -> Floats:
        (column, row), (u, v) = np.divmod(np.moveaxis(places[..., :2], -1, 0) / cell + cells / 2, 1)
        column, row = column.astype(int), row.astype(int)
        between = np.where(u > v, z[row, column + 1], z[row + 1, column])
        return (
            z[row, column]
            + np.maximum(u, v) * (between - z[row, column])
            + np.minimum(u, v) * (z[row + 1, column + 1] - between)
        )

    return StaticCollider(
        np.column_stack([x.ravel(), y.ravel(), z.ravel()]), faces, np.eye(4)[None], **more
    ), height


@dataclass
class Run:
    """A finished simulation, and measures of it."""

    bodies: Records  # a `Body` by frame and body
    play: AnimatedSimulation

    @classmethod
    def of(cls, actors: list[Actor], *shapes: StaticCollider, **stage: Any) -> Self:
        play = AnimatedSimulation(actors, Environment(1, FPS, shapes, **stage))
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
        return self.states["position"] + np.einsum(
            "fbij,fbj->fbi", to_matrices(self.states["rotation"]), self.bodies["model"]["centre"]
        )

    @property
    def mass_centre(self) -> Floats:
        return np.average(self.centres, axis=1, weights=self.models["mass"])

    @property
    def corners(self) -> Floats:
        owners = np.repeat(
            range(self.states.shape[1]), self.models["end_corner"] - self.models["first_corner"]
        )
        own, turns = (
            self.play.simulation.hulls.corners[:, :3],
            to_matrices(self.states["rotation"])[:, owners],
        )
        return self.states["position"][:, owners] + np.einsum("fcij,cj->fci", turns, own)

    def penetration(self, height: Height) -> Floats:
        """By frame: how far the ground reaches into the ball at any corner, from 81 points under each."""
        places = self.corners
        radii = np.broadcast_to(self.play.simulation.hulls.corners[:, 3], places.shape[:2])
        depths = height(places) - places[..., 2] + radii
        is_close = (-radii < depths) & (depths < radii)
        grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 2), axis=2).reshape(-1, 2)
        offsets = radii[is_close, None, None] * grid
        drops = places[is_close, 2:] - height(places[is_close, None, :2] + offsets)
        depths[is_close] = radii[is_close] - np.sqrt((offsets**2).sum(axis=2) + drops**2).min(axis=1)
        return depths.max(axis=1)

    @property
    def overshoot(self) -> Floats:
        """By frame, in degrees, worked out from the bodies' rotations alone."""
        joined_on = np.flatnonzero(self.bodies["model"]["parent"][-1] >= 0)
        bodies, turns = self.models[joined_on], to_matrices(self.states["rotation"])
        own = (turns[:, bodies["parent"]] @ to_matrices(bodies["socket"])).swapaxes(2, 3) @ turns[
            :, joined_on
        ]
        angles = np.radians([[joint_angles(each, 0) for each in frame] for frame in own])
        limits = bodies["limits"]
        return np.degrees(np.maximum(limits[..., 0] - angles, angles - limits[..., 1]).max(axis=(1, 2)))

    @property
    def jitter(self) -> Floats:
        return np.linalg.norm(np.diff(self.corners, axis=0), axis=2).max(axis=1)

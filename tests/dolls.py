"""Simulating generated characters and props without Blender, and measuring what they do."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ridgelift.core.bodies import doll as dolls
from ridgelift.core.bodies.actor import Actor, Stage
from ridgelift.core.bodies.frames import joined
from ridgelift.core.bodies.model import matrices
from ridgelift.core.bodies.playing import Play
from ridgelift.core.bodies.rig import Rig
from ridgelift.core.bodies.solids import SIGNS
from ridgelift.core.collide.shape import Shape
from tests.characters import axes_of, tubes

FPS = 24
BOX_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
BOX_FACES = BOX_FACES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def rig_of(bones, skinned=True):
    names, rows = tuple(bones), list(bones.values())
    skin, _, owners = tubes({name: row for name, row in bones.items() if row[3]}, rings=7)
    has_flesh = np.array([bool(row[3]) for row in rows])
    keep = slice(None if skinned else 0)
    return Rig(
        names,
        np.array([names.index(row[0]) if row[0] else -1 for row in rows]),
        joined(np.array([axes_of(*row[1:3]) for row in rows]), [row[1] for row in rows]),
        np.array([np.linalg.norm(np.subtract(*row[1:3])) for row in rows]),
        has_flesh,
        *np.zeros((2, len(rows)), bool),
        skin[keep],
        np.flatnonzero(has_flesh)[owners][keep],
        has_flesh,
    )


def placed(place=(0, 0, 0), turn=(0, 0, 0), scale=1):
    return joined(scale * Rotation.from_rotvec(turn).as_matrix(), place)


def posed(doll, matrix, turns=None):
    """Its links in the world. `turns` are rotation vectors, by link."""
    links = np.empty_like(doll.rest)
    for link, parent in enumerate(doll.parents):
        links[link] = (links[parent] @ np.linalg.inv(doll.rest[parent]) if link else matrix) @ doll.rest[link]
        links[link] = links[link] @ placed(turn=(0, 0, 0) if turns is None else turns[link])
    return links


def actor(doll, links, seconds=3, velocity=(0, 0, 0), strength=0, **more):
    """`links` are one pose, or a function of time."""
    count, bodies = round(seconds * FPS) + 1, len(doll.bodies)
    series = np.array([links(frame / FPS) if callable(links) else links for frame in range(-1, count)])
    series[0, :, :3, 3] -= np.divide(velocity, FPS)
    strengths = np.zeros((count, bodies)) + strength
    return replace(
        Actor("it", doll, series[1:], series[:3], strengths, np.ones(count), strengths < 0), **more
    )


def prop(kind, half, matrix, **more):
    return actor(dolls.of_prop("it", kind, SIGNS * half), matrix[None], **more)


def block(half, matrix, **more):
    return Shape(SIGNS * half, BOX_FACES, matrix[None], **more)


def ground(slope=0, cell=100, cells=2, bumps=0, **more):
    """A square grid that falls towards +X, and a function that gives its height."""
    line = (np.arange(cells + 1) - cells / 2) * cell
    x, y = np.meshgrid(line, line)
    z = bumps * np.random.default_rng(1).normal(size=x.shape) - x * np.tan(np.radians(slope))
    first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    faces = (first[:, None] + (0, 1, cells + 2, 0, cells + 2, cells + 1)).reshape(-1, 3)

    def height(places):
        (column, row), (u, v) = np.divmod(np.moveaxis(places[..., :2], -1, 0) / cell + cells / 2, 1)
        column, row = column.astype(int), row.astype(int)
        between = np.where(u > v, z[row, column + 1], z[row + 1, column])
        return (
            z[row, column]
            + np.maximum(u, v) * (between - z[row, column])
            + np.minimum(u, v) * (z[row + 1, column + 1] - between)
        )

    return Shape(np.column_stack([x.ravel(), y.ravel(), z.ravel()]), faces, np.eye(4)[None], **more), height


@dataclass
class Run:
    states: np.ndarray  # by frame and body
    play: Play

    @classmethod
    def of(cls, actors, *shapes, **stage):
        play = Play(actors, Stage(1, FPS, shapes, **stage))
        return cls(np.array([play.cast.bodies.copy() for _ in play.frames()]), play)

    @property
    def centres(self):
        return self.states["place"] + np.einsum(
            "fbij,fbj->fbi", matrices(self.states["turn"]), self.states["centre"]
        )

    @property
    def mass_centre(self):
        return np.average(self.centres, axis=1, weights=self.states["mass"][0])

    @property
    def corners(self):
        owners = np.repeat(
            range(self.states.shape[1]), self.states[0]["last_corner"] - self.states[0]["first_corner"]
        )
        own, turns = self.play.simulation.hulls.corners[:, :3], matrices(self.states["turn"])[:, owners]
        return self.states["place"][:, owners] + np.einsum("fcij,cj->fci", turns, own)

    def penetration(self, height):
        """By frame, square to the ground."""
        places, step = self.corners, 0.01 * np.eye(3)
        slopes = [(height(places + each) - height(places - each)) / 0.02 for each in step[:2]]
        clear = (places[..., 2] - height(places)) / np.sqrt(1 + slopes[0] ** 2 + slopes[1] ** 2)
        return (self.play.simulation.hulls.corners[:, 3] - clear).max(axis=1)

    @property
    def overshoot(self):
        """By frame, in degrees, worked out from the bodies' rotations alone."""
        joined_on = np.flatnonzero(self.states[-1]["parent"] >= 0)
        bodies, turns = self.states[0, joined_on], matrices(self.states["turn"])
        own = (turns[:, bodies["parent"]] @ matrices(bodies["socket"])).swapaxes(2, 3) @ turns[:, joined_on]
        angles = np.radians([[dolls.angles_of(each, 0) for each in frame] for frame in own])
        limits = bodies["limits"]
        return np.degrees(np.maximum(limits[..., 0] - angles, angles - limits[..., 1]).max(axis=(1, 2)))

    @property
    def jitter(self):
        return np.linalg.norm(np.diff(self.corners, axis=0), axis=2).max(axis=1)

"""Writing simulated motion as keys, and checking that Blender then plays that motion.

A motion is an array of world matrices in metres, (frames, links, 4, 4). The links are the bones of a
character's ragdoll; a prop has one. A performer is a character or a prop in a bake, and its `target` is the
Blender object. Samples are the matrices that Blender played for it, frame by frame. A track is one bone's or
object's local transforms, and a switch is a constant, such as a constraint's influence of 0, that stops
anything but the keys from moving it.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

import numpy as np

from ....core.geometry.transforms import decompose
from ....core.physics.skeleton.ragdoll import Ragdoll
from ....core.physics.skeleton.settings import BakeSettings
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ...runtime import compat
from ...runtime.transaction import Transaction
from ...scene import clips
from . import bake_actions, chains, channels, original_values, posing, sampling
from .simulated_objects import Samples, SimulatedObject

_MM_PER_METRE = 1000
_CHECKED_FRAMES = 6
_MAX_REWRITES = 4

# These are fractions of the ragdoll's size.
_MAX_POSITION_ERROR = 0.025
_TEST_POINT_DISTANCE = 0.04  # from a bone's head, so that a wrong rotation shows as a wrong position
_MIN_REACH = 0.1

_MAX_ROTATION_ERROR = 0.01  # radians
_SIMPLIFY_ANGLE_FACTOR = 10  # Simplify's tolerance turns a short bone this much more than the whole body.

# A channel that varies by less than this is constant.
_CONSTANT = 1e-5
_CONSTANT_SCALE = 1e-3
_LOSSLESS = 1e-9  # a tolerance that drops only keys on straight lines


def write(
    context: Any,
    performers: Sequence[SimulatedObject],
    motions: Sequence[Floats],
    frames: range,
    settings: BakeSettings,
    preview: bool = False,
) -> None:
    """Give each object a new action that plays its motion. After an error, all have their old ones.

    A `preview` is a bake that the user has yet to keep or discard.
    """
    with writing(context, performers, motions, frames, settings, preview):
        pass


@contextmanager
def writing(
    context: Any,
    performers: Sequence[SimulatedObject],
    motions: Sequence[Floats],
    frames: range,
    settings: BakeSettings,
    preview: bool,
) -> Iterator[None]:
    """Do what `write` does before the block, and take that back after an error in the block too."""
    scene = context.scene
    with Transaction() as changes:
        # After a rollback, the scene has to show the old actions again.
        changes.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        with ExitStack() as new_actions:
            if performers:
                _key_all(context, new_actions, performers, motions, frames, settings, preview)
            yield
        changes.commit()


def _key_all(
    context: Any,
    new_actions: ExitStack,
    performers: Sequence[SimulatedObject],
    motions: Sequence[Floats],
    frames: range,
    settings: BakeSettings,
    preview: bool,
) -> None:
    """Key each motion into a new action, which becomes a bake when `new_actions` closes without an error."""
    targets = [performer.target for performer in performers]
    # Scrubbing turns the skins' modifiers off for speed, and restores the current frame afterwards.
    with sampling.scrubbing(context, targets):
        writers = []
        for performer, target, motion in zip(performers, targets, motions, strict=True):
            chains.narrow_keys(performer, motion, frames.start)
            # A retimed performer drops its earlier bake, so its values are read from the animation before
            # that.
            with bake_actions.rewound(target) if performer.is_retimed else nullcontext():
                writer = _KeyWriter(performer, target, motion, frames, settings)
            new_actions.enter_context(
                bake_actions.new_bake(target, writer.present, frames.start, preview, performer.is_retimed)
            )
            writer.write(performer.samples[1:])  # The samples begin a frame early.
            chains.note(performer)
            if performer.jump is not None:  # The user has moved it since the bake that this one continues.
                bake_actions.note_jump(target, frames.start)
            writers.append(writer)
        _rewrite_until_played(context, writers, frames)


def _rewrite_until_played(context: Any, writers: list["_KeyWriter"], frames: range) -> None:
    """Play a few frames, and key again the objects that miss their motion. Raise an error if one still does.

    A keyed bone may have a parent that constraints move in response to the new keys, which only playing
    shows.
    """
    performers = [writer.performer for writer in writers]
    checked = frames[:: len(frames) // _CHECKED_FRAMES + 1]
    for rewrites in range(_MAX_REWRITES + 1):
        played = dict(zip(writers, sampling.played(context, performers, checked), strict=True))
        errors = {writer: writer.position_error(played[writer], checked) for writer in writers}
        wrong = [
            writer
            for writer in writers
            if errors[writer] or writer.has_rotation_error(played[writer], checked)
        ]
        if not wrong or rewrites == _MAX_REWRITES:
            break
        resampled = sampling.played(context, [writer.performer for writer in wrong], frames)
        for writer, samples in zip(wrong, resampled, strict=True):
            writer.write(samples)
    if message := next(filter(None, errors.values()), None):
        raise RidgeliftError(message)


class _KeyWriter:
    """Keys one object's motion. Make it while the object still plays its earlier action."""

    def __init__(
        self, performer: SimulatedObject, target: Any, motion: Floats, frames: range, settings: BakeSettings
    ) -> None:
        self.performer = performer
        self.target = target
        self.motion = motion
        self.frames = frames
        self.tolerance = settings.tolerance / _MM_PER_METRE  # how far dropping keys may move anything
        self.scale = abs(float(decompose(motion[0, 0])[1]))  # metres in one of the ragdoll's units
        self.switches = channels.switches_of(target, performer.ragdoll)
        # By data path, the value that each property to be keyed has now
        self.present = {
            path: original_values.value_at(target, path)
            for path in channels.paths_of(target, performer.ragdoll)
        }
        # Whether it has no NLA strip, F-curve modifier or extrapolation
        self.has_plain_keys = channels.has_plain_keys(target)
        self.keyed_before = {curve.data_path for curve in compat.fcurves_of(target) or ()}
        self.written: set[str] = set()
        self.tracks: list[posing.LocalTrack] = []

    def write(self, samples: Samples) -> None:
        """Key the transforms and the switches. The samples say where the parents that get no keys are."""
        ragdoll = self.performer.ragdoll
        reaches = _reaches(ragdoll)
        # Errors add up along a chain of bones, so each channel may use only a part of the tolerance.
        chain_length = 2 + max(_depth(ragdoll, link) for link in range(len(ragdoll.names)))
        distance = self.tolerance / chain_length
        self.tracks = posing.local_tracks(self.performer, self.motion, samples)
        for track in self.tracks:
            location, rotation, scale = channels.transform_paths(track.owner)
            locations, rotations, scales = track.components(self._value_before(rotation))
            angle = distance / (reaches[track.link] * self.scale)
            # A quaternion's parts change by half its angle, and three Euler angles can add up.
            self._key(rotation, rotations, angle / 2, is_required=True)
            constant_location = _CONSTANT * ragdoll.size * self.scale / track.metres_per_unit
            self._key(location, locations, distance / track.metres_per_unit, noise=constant_location)
            if self.performer.is_character:
                constant_scale = _CONSTANT_SCALE * np.abs(scales).max()
                self._key(scale, scales, angle * np.abs(scales).min(), noise=constant_scale)
        for path, value in self.switches.items():
            self._key(path, np.tile(value, (len(self.frames), 1)), _LOSSLESS)

    def _value_before(self, path: str) -> Floats:
        """Return a property's value at the frame before the bake."""
        # `outside` has what it played before and after the bake, by data path and frame.
        return self.performer.outside.get(path, {}).get(self.frames.start - 1, self.present[path])

    def _key(
        self, path: str, values: Floats, tolerance: float, noise: float = _CONSTANT, is_required: bool = False
    ) -> None:
        """Key a property with a row of values a frame, and keep what it played before and after the bake.

        Unless it `is_required`, a property that varies by no more than `noise` is keyed as a constant, or
        gets no keys at all if it would have that value without them. A key is dropped if that changes the
        curve by no more than `tolerance`.
        """
        if not is_required:
            is_unchanged = np.abs(values - self.present[path]).max() <= noise
            if is_unchanged and self.has_plain_keys and path not in self.keyed_before | self.written:
                return
            if np.ptp(values, axis=0).max() <= noise:
                values = np.tile(values[0], (len(values), 1))
                tolerance = _LOSSLESS
        self.written.add(path)
        before, after = self._values_around(path)
        if path.endswith("quaternion") and not before and values[0] @ self._value_before(path) < 0:
            values = -values  # It is the same rotation, and interpolates the short way from earlier keys.
        first = self.frames.start - len(before)
        channel = clips.Channel(first, np.vstack([*before, values, *after]), tolerance or None)
        # Later keys stay only if they are the user's own: a performer with a `source` has an earlier bake's.
        clips.overwrite(self.target, path, channel, keeps_later=bool(after) and not self.performer.source)

    def _values_around(self, path: str) -> tuple[list[Floats], list[Floats]]:
        """Return the values to key on the frames just before the bake, and on those just after it."""
        outside = self.performer.outside.get(path, {})
        first = self.frames.start
        before = list(_consecutive(outside, first - 1, direction=-1))[::-1]
        after = list(_consecutive(outside, self.frames.stop, direction=1))
        if self.has_plain_keys:
            if first <= self.target.users_scene[0].frame_start:
                before = []
            elif path in self.keyed_before:
                before = before[-1:]  # Its earlier keys stay, and play the rest.
        return before, after

    def has_rotation_error(self, played: Samples, frames: range) -> bool:
        """Return whether a keyed bone plays a rotation that is further off than dropping keys explains."""
        poses = np.array(played.bones)
        rows = np.subtract(frames, self.frames.start)
        size = self.performer.ragdoll.size * self.scale
        allowed = _MAX_ROTATION_ERROR + _SIMPLIFY_ANGLE_FACTOR * self.tolerance / size
        for track in self.tracks:
            if track.poses is None:
                continue
            actual, _ = decompose(poses[:, self.target.pose.bones.find(track.owner.name)])
            expected, _ = decompose(track.poses[rows])
            if np.abs(actual - expected).max() > allowed:
                return True
        return False

    def position_error(self, played: Samples, frames: range) -> str | None:
        """Return a message if a link plays too far from its simulated position, and otherwise None."""
        ragdoll = self.performer.ragdoll
        # A point on each of a link's axes, and its origin, in homogeneous coordinates.
        test_points = np.column_stack([_TEST_POINT_DISTANCE * ragdoll.size * np.eye(4, 3), np.ones(4)])
        expected = self.motion[np.subtract(frames, self.frames.start)]
        differences = self.performer.links_in(played, frames.start) - expected  # Both are motions.
        errors = np.linalg.norm(differences @ test_points.T, axis=2).max(axis=2)
        worst = errors.max(axis=1).argmax()
        allowed = _MAX_POSITION_ERROR * ragdoll.size * self.scale + self.tolerance
        wrong_links = np.flatnonzero(errors[worst] > allowed)
        if not len(wrong_links):
            return None
        return (
            f"{self.performer.name_of_link(wrong_links[0])} does not follow its keys"
            f" at frame {frames[worst]}: a driver, a constraint or its NLA blending overrides them"
        )


def _consecutive(values: dict[int, Floats], frame: int, direction: int) -> Iterator[Floats]:
    """Yield the values from this frame on, forwards or backwards, up to the first frame that has none."""
    while frame in values:
        yield values[frame]
        frame += direction


def _depth(ragdoll: Ragdoll, link: int) -> int:
    """Return the number of links from the root to this one, with both counted."""
    return 1 + _depth(ragdoll, ragdoll.parents[link]) if link else 1


def _reaches(ragdoll: Ragdoll) -> Floats:
    """Return for each link the furthest that its shape, or a descendant's, can be from its head.

    The distances are in the ragdoll's units.
    """
    reaches = np.full(len(ragdoll.names), _MIN_REACH * ragdoll.size)
    reaches[ragdoll.body_links] = [
        np.linalg.norm(body.shape.centre) + np.linalg.norm(body.shape.extent) for body in ragdoll.bodies
    ]
    heads = ragdoll.rest[:, :, 3]
    for link in range(len(reaches) - 1, 0, -1):  # Children come after their parents.
        parent = ragdoll.parents[link]
        reaches[parent] = max(reaches[parent], reaches[link] + np.linalg.norm(heads[link] - heads[parent]))
    return reaches

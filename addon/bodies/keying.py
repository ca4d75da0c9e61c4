"""Simulated motion to keys, checked against what Blender then plays."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from mathutils import Euler, Matrix

from ...core.arrays import Floats
from ...core.bodies.doll import Doll
from ...core.bodies.frames import joined, split
from ...core.bodies.settings import BakeSettings
from ...core.errors import RidgeliftError
from .. import compat
from ..scene import clips
from . import channels, sampling, takes
from .performers import Performer, Samples, evened

_ASTRAY = 0.025  # of a doll's size
_MOST_PASSES = 6
_SAME = 1e-5


def write(
    context: Any,
    performers: Sequence[Performer],
    motions: Sequence[Floats],
    frames: range,
    settings: BakeSettings,
    preview: bool = False,
) -> None:
    """Give each a new action. After an error, none has one."""
    targets = [each.target for each in performers]
    with sampling.scrubbing(context, targets), ExitStack() as new_takes:
        writers = []
        for performer, target, motion in zip(performers, targets, motions, strict=True):
            writer = _Writer(performer, target, motion, frames, settings)
            new_takes.enter_context(takes.new_take(target, writer.present, frames.start, preview))
            writer.write(performer.samples[1:])
            writers.append(writer)
        # A control may hang on bones that constraints move, which only playing it shows.
        for remaining in range(_MOST_PASSES, -1, -1):
            checked = frames[:: len(frames) // 6 + 1]
            samples = sampling.played(context, [each.performer for each in writers], checked)
            faults = {
                each: fault
                for each, played in zip(writers, samples, strict=True)
                if (fault := each.fault(played, checked))
            }
            if not (writers := list(faults)):
                break
            if not remaining:
                raise RidgeliftError(faults[writers[0]])
            for writer, played in zip(
                writers, sampling.played(context, [each.performer for each in writers], frames), strict=True
            ):
                writer.write(played)


class _Writer:
    def __init__(
        self, performer: Performer, target: Any, motion: Floats, frames: range, settings: BakeSettings
    ) -> None:
        self.performer, self.target, self.motion, self.frames, self.settings = (
            performer,
            target,
            motion,
            frames,
            settings,
        )
        self.switches = channels.switches_of(target, performer.doll)
        self.present = {
            path: takes.value_at(target, path) for path in channels.paths_of(target, performer.doll)
        }
        self.keyed = {curve.data_path for curve in compat.curves_of(target) or ()}
        self.written: set[str] = set()
        self.scale = abs(float(split(motion[0, 0])[1]))
        self.is_told = channels.keys_tell_all(target)

    def write(self, samples: Samples) -> None:
        doll = self.performer.doll
        reaches, depth = _reaches(doll), 2 + max(_depth(doll, link) for link in range(len(doll.names)))
        share = self.settings.tolerance / 1000 / depth
        for owner, link, bases, metres in (
            self._bases(samples) if self.performer.shown_by else self._prop_bases(samples)
        ):
            location, rotation, scale = channels.transform_paths(owner)
            places, turns, sizes = _parts(bases, owner.rotation_mode, self._value_before(rotation))
            # A quaternion's parts change by half its angle, and three Euler angles can add up.
            self._put(rotation, turns, share / (2 * reaches[link] * self.scale), is_wanted=True)
            self._put(location, places, share / metres, _SAME * doll.size * self.scale / metres)
            if self.performer.shown_by:
                self._put(
                    scale,
                    sizes,
                    share / (reaches[link] * self.scale) * np.abs(sizes).min(),
                    1e-3 * np.abs(sizes).max(),
                )
        for path, value in self.switches.items():
            self._put(path, np.tile(value, (len(self.frames), 1)), 1e-9)

    def _value_before(self, path: str) -> Floats:
        return self.performer.outside.get(path, {}).get(self.frames.start - 1, self.present[path])

    def _put(
        self, path: str, values: Floats, tolerance: float, slack: float = _SAME, is_wanted: bool = False
    ) -> None:
        is_still = bool(np.abs(values - self.present[path]).max() <= slack)
        if is_still and not is_wanted and self.is_told and path not in self.keyed | self.written:
            return
        self.written.add(path)
        if np.ptp(values, axis=0).max() <= slack and not is_wanted:
            values, tolerance = np.tile(values[0], (len(values), 1)), 1e-9
        outside, first, last = self.performer.outside.get(path, {}), self.frames.start, self.frames.stop - 1
        before = [outside[frame] for frame in _run(outside, first - 1, -1)][::-1]
        after = [outside[frame] for frame in _run(outside, last + 1, 1)]
        if self.is_told and (path in self.keyed or first <= self.target.users_scene[0].frame_start):
            before = before[-1:] * (first > self.target.users_scene[0].frame_start)
        if path.endswith("quaternion") and not before and values[0] @ self._value_before(path) < 0:
            values = -values
        channel = clips.Channel(first - len(before), np.vstack([*before, values, *after]), tolerance or None)
        clips.overwrite(self.target, path, channel, keeps_later=bool(after) and not self.performer.source)

    def _prop_bases(self, samples: Samples) -> Iterator[tuple[Any, int, list[Matrix], float]]:
        world = (
            np.linalg.inv(self.performer.in_metres(np.eye(4)))
            @ self.motion[:, 0]
            * np.append(self.performer.stretch, 1)
        )
        parents, target = np.array(samples.bones), self.target
        bases = np.linalg.inv(parents) @ world
        # The object keeps its own scale, whichever axes of it are negative.
        turns, _ = split(bases[:, :3, :3] / np.array(target.scale))
        turns = (
            np.array(
                (
                    target.delta_rotation_quaternion
                    if target.rotation_mode == "QUATERNION"
                    else target.delta_rotation_euler
                ).to_matrix()
            ).T
            @ turns
        )
        bases = joined(turns, bases[:, :3, 3] - np.array(target.delta_location))
        yield (
            target,
            0,
            list(map(Matrix, bases.tolist())),
            abs(float(split(parents[0])[1])) / self.performer.units,
        )

    def _bases(self, samples: Samples) -> Iterator[tuple[Any, int, list[Matrix], float]]:
        """Each control, its link, its matrix_basis by frame, and the metres in its unit of length."""
        performer, armature = self.performer, self.target
        objects, played = performer.in_metres(np.array(samples.objects)), np.array(samples.bones)
        links = np.linalg.inv(evened(objects))[:, None] @ self.motion
        links[..., 3] += ((np.linalg.inv(objects) @ self.motion[:, 0])[..., 3] - links[:, 0, :, 3])[:, None]
        names = performer.doll.names
        own = [
            link
            for link, bone in enumerate(performer.shown_by)
            if armature.pose.bones[bone].name == names[link]
        ]
        for link in set(range(len(names))) - set(own):  # Rigify's spine stretches, which no control should.
            scales = split(played[:, armature.pose.bones.find(names[link])])[1]
            links[:, link, :3, :3] = split(links[:, link])[0] * scales[:, None, None]
        poses = {names[link]: links[:, link] for link in own}
        for name, link in channels.controls_of(armature, performer.doll).items():
            bone = armature.data.bones[name]
            poses[name] = (
                links[:, link] @ np.linalg.inv(performer.doll.rest[link]) @ np.array(bone.matrix_local)
            )
            rest, above, parents = bone.matrix_local, Matrix(), np.tile(np.eye(4), (len(links), 1, 1))
            if bone.parent:
                above, parents = (
                    bone.parent.matrix_local,
                    played[:, armature.pose.bones.find(bone.parent.name)],
                )
                if bone.parent.name in poses:
                    parents = poses[bone.parent.name]
                elif keyed := next((each.name for each in bone.parent_recursive if each.name in poses), None):
                    parents = (
                        poses[keyed] @ np.linalg.inv(played[:, armature.pose.bones.find(keyed)]) @ parents
                    )
            bases = [
                bone.convert_local_to_pose(
                    Matrix(pose), rest, parent_matrix=Matrix(parent), parent_matrix_local=above, invert=True
                )
                for pose, parent in zip(poses[name].tolist(), parents.tolist(), strict=True)
            ]
            yield armature.pose.bones[name], link, bases, abs(float(split(objects[0] @ parents[0])[1]))

    def fault(self, played: Samples, frames: range) -> str | None:
        doll = self.performer.doll
        marks = np.column_stack([0.04 * doll.size * np.eye(4, 3), np.ones(4)])
        differences = (
            self.performer.links_in(played, frames.start)
            - self.motion[np.subtract(frames, self.frames.start)]
        )
        errors = np.linalg.norm(differences[:, doll.body_links] @ marks.T, axis=2).max(axis=2)
        worst, allowed = (
            errors.max(axis=1).argmax(),
            _ASTRAY * doll.size * self.scale + self.settings.tolerance / 1000,
        )
        for body in np.flatnonzero(errors[worst] > allowed)[:1]:
            bone = f"'s bone {doll.name_of(body)!r}" if self.performer.shown_by else ""
            return (
                f"{self.performer.name}{bone} does not follow its keys at frame {frames[worst]}:"
                " a driver, a constraint or its NLA blending overrides them"
            )
        return None


def _run(values: dict[int, Floats], frame: int, step: int) -> Iterator[int]:
    while frame in values:
        yield frame
        frame += step


def _parts(bases: list[Matrix], mode: str, before: Floats) -> tuple[Floats, Floats, Floats]:
    places, turns, sizes = zip(*(each.decompose() for each in bases), strict=True)
    rotations: list[Any] = [each[:] for each in turns]
    if mode == "AXIS_ANGLE":
        rotations = [(each.angle, *each.axis) for each in turns]
    elif mode != "QUATERNION":
        last = Euler(before.tolist(), mode)
        rotations = [(last := each.to_euler(mode, last))[:] for each in turns]
    return np.array([each[:] for each in places]), np.array(rotations), np.array([each[:] for each in sizes])


def _depth(doll: Doll, link: int) -> int:
    return 1 + _depth(doll, doll.parents[link]) if link else 1


def _reaches(doll: Doll) -> Floats:
    """The furthest that anything on each link can be from its head."""
    reaches = np.zeros(len(doll.names))
    reaches[doll.body_links] = [
        np.linalg.norm(body.solid.centre) + np.linalg.norm(body.solid.extent) for body in doll.bodies
    ]
    for link in range(len(reaches) - 1, 0, -1):
        parent = doll.parents[link]
        reaches[parent] = max(
            reaches[parent], reaches[link] + np.linalg.norm(doll.rest[link, :, 3] - doll.rest[parent, :, 3])
        )
    return reaches

"""Simulated motion to keys, checked against what Blender then plays."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from typing import Any

import numpy as np

from ....core.geometry.transforms import decompose
from ....core.physics.skeleton.ragdoll import Ragdoll
from ....core.physics.skeleton.settings import BakeSettings
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ...runtime import compat
from ...scene import clips
from . import channels, held, posing, sampling, takes
from .performers import Samples, SimulatedObject

_ASTRAY = 0.025  # of a doll's size
_MOST_PASSES = 4
_SAME = 1e-5


def write(
    context: Any,
    performers: Sequence[SimulatedObject],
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
            with takes.rewound(target) if performer.is_retimed else nullcontext():
                writer = _Writer(performer, target, motion, frames, settings)
            new_takes.enter_context(
                takes.new_take(target, writer.present, frames.start, preview, performer.is_retimed)
            )
            writer.write(performer.samples[1:])
            if performer.jump is not None:
                takes.note_jump(target, frames.start)
            writers.append(writer)
        # A control may hang on bones that constraints move, which only playing it shows.
        checked = frames[:: len(frames) // 6 + 1]
        for remaining in range(_MOST_PASSES, -1, -1):
            played = dict(zip(writers, sampling.played(context, performers, checked), strict=True))
            faults = {each: each.fault(played[each], checked) for each in writers}
            astray = [each for each in writers if faults[each] or each.is_turned(played[each], checked)]
            if not astray or not remaining:
                break
            for writer, samples in zip(
                astray, sampling.played(context, [each.performer for each in astray], frames), strict=True
            ):
                writer.write(samples)
        for fault in filter(None, faults.values()):
            raise RidgeliftError(fault)


class _Writer:
    def __init__(
        self, performer: SimulatedObject, target: Any, motion: Floats, frames: range, settings: BakeSettings
    ) -> None:
        self.performer = performer
        self.target = target
        self.motion = motion
        self.frames = frames
        self.settings = settings
        self.switches = channels.switches_of(target, performer.ragdoll)
        self.present = {
            path: held.value_at(target, path) for path in channels.paths_of(target, performer.ragdoll)
        }
        self.keyed = {curve.data_path for curve in compat.curves_of(target) or ()}
        self.written: set[str] = set()
        self.posed: list[posing.Posed] = []
        self.scale = abs(float(decompose(motion[0, 0])[1]))
        self.is_told = channels.keys_tell_all(target)

    def write(self, samples: Samples) -> None:
        doll = self.performer.ragdoll
        reaches, depth = _reaches(doll), 2 + max(_depth(doll, link) for link in range(len(doll.names)))
        share = self.settings.tolerance / 1000 / depth
        self.posed = posing.of(self.performer, self.motion, samples)
        for each in self.posed:
            location, rotation, scale = channels.transform_paths(each.owner)
            places, turns, sizes = each.parts(self._value_before(rotation))
            angle = share / (reaches[each.link] * self.scale)
            # A quaternion's parts change by half its angle, and three Euler angles can add up.
            self._put(rotation, turns, angle / 2, is_wanted=True)
            self._put(location, places, share / each.metres, _SAME * doll.size * self.scale / each.metres)
            if self.performer.shown_by:
                self._put(scale, sizes, angle * np.abs(sizes).min(), 1e-3 * np.abs(sizes).max())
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

    def is_turned(self, played: Samples, frames: range) -> bool:
        """Whether a control is turned otherwise than was meant, by more than simplifying explains."""
        bones, rows = np.array(played.bones), np.subtract(frames, self.frames.start)
        allowed = 0.01 + 10 * self.settings.tolerance / 1000 / (self.performer.ragdoll.size * self.scale)
        return any(
            np.abs(
                decompose(bones[:, self.target.pose.bones.find(each.owner.name)])[0]
                - decompose(each.poses[rows])[0]
            ).max()
            > allowed
            for each in self.posed
            if each.poses is not None
        )

    def fault(self, played: Samples, frames: range) -> str | None:
        doll = self.performer.ragdoll
        marks = np.column_stack([0.04 * doll.size * np.eye(4, 3), np.ones(4)])
        differences = (
            self.performer.links_in(played, frames.start)
            - self.motion[np.subtract(frames, self.frames.start)]
        )
        errors = np.linalg.norm(differences @ marks.T, axis=2).max(axis=2)
        worst = errors.max(axis=1).argmax()
        allowed = _ASTRAY * doll.size * self.scale + self.settings.tolerance / 1000
        for link in np.flatnonzero(errors[worst] > allowed)[:1]:
            bone = f"'s bone {doll.names[link]!r}" if self.performer.shown_by else ""
            return (
                f"{self.performer.name}{bone} does not follow its keys at frame {frames[worst]}:"
                " a driver, a constraint or its NLA blending overrides them"
            )
        return None


def _run(values: dict[int, Floats], frame: int, step: int) -> Iterator[int]:
    while frame in values:
        yield frame
        frame += step


def _depth(doll: Ragdoll, link: int) -> int:
    return 1 + _depth(doll, doll.parents[link]) if link else 1


def _reaches(doll: Ragdoll) -> Floats:
    """The furthest that anything on each link can be from its head."""
    reaches = np.full(len(doll.names), 0.1 * doll.size)
    reaches[doll.body_links] = [
        np.linalg.norm(body.shape.centre) + np.linalg.norm(body.shape.extent) for body in doll.bodies
    ]
    for link in range(len(reaches) - 1, 0, -1):
        parent = doll.parents[link]
        reaches[parent] = max(
            reaches[parent], reaches[link] + np.linalg.norm(doll.rest[link, :, 3] - doll.rest[parent, :, 3])
        )
    return reaches

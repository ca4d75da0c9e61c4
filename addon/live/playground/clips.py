"""A recorded take, as actions and soft-body clips."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils import Matrix

from ....core.arrays import Floats
from ....core.bodies.settings import BakeSettings
from ....core.playground import takes as recorded
from ....core.playground.takes import Recorder
from ....core.playground.world import Playground
from ....core.soft import storing
from ...bodies import keying, sampling, takes
from ...changes import Changes
from ...scene import clips, objects, survey
from ...soft import writing
from .casting import Cast


@dataclass
class Take:
    cast: Cast
    shots: list[int]  # session_uids
    playground: Playground
    recorder: Recorder

    def bake(self, context: Any) -> range:
        """From the scene's first frame. Objects that the playground added stay, if they took part."""
        scene, cast, moments = context.scene, self.cast, self.recorder.moments
        frames = range(scene.frame_start, scene.frame_start + len(moments))
        bodies, nodes, pieces = map(np.array, zip(*moments, strict=True))
        with Changes() as changes:
            self._key_pieces(context, changes, pieces, frames)
            if cast.performers:
                self._key_performers(context, changes, bodies, frames)
            self._write_jellies(context, nodes, frames)
            changes.keep()
        for number, cut in enumerate(self.recorder.cuts[1:], 2):
            scene.timeline_markers.new(f"Take {number}", frame=frames.start + cut)
        scene.frame_end = max(scene.frame_end, frames[-1])
        return frames

    def _key_pieces(self, context: Any, changes: Changes, pieces: Floats, frames: range) -> None:
        found, moved = objects.by_uid(context.scene), dict[int, Floats]()
        for number, uid in enumerate((*self.cast.pieces, *self.shots)):
            if not (piece := found.get(uid)):
                continue
            is_shot, matrices = number >= len(self.cast.pieces), pieces[:, number]
            now = survey.in_metres(context.scene, piece.matrix_world)
            if np.ptp(matrices, axis=0).any() or not np.allclose(matrices[0], now, atol=1e-4):
                moved[uid] = _key_piece(context, changes, piece, matrices, frames, is_shot, moved)
            elif is_shot:
                changes.dropped(piece)
                changes.spent(piece.data)

    def _write_jellies(self, context: Any, nodes: Floats, frames: range) -> None:
        if aquarium := self.playground.aquarium:
            spans = aquarium.simulation.jellies.bodies["nodes"]
            baked = [
                storing.clip_of(each, nodes[:, slice(*span)] + each.rest, each.jelly, 0, "AUTO")
                for each, span in zip(aquarium.simulation.casts, spans, strict=True)
            ]
            writing.write(context, self.cast.jellies, baked, frames.start)

    def _key_performers(self, context: Any, changes: Changes, bodies: Any, frames: range) -> None:
        cast, simulated = self.cast.performers, self.playground.simulation.cast
        with sampling.scrubbing(context, [each.target for each in cast]):
            played = sampling.played(context, cast, range(frames.start - 1, frames.stop))
        motions = []
        for number, (performer, samples) in enumerate(zip(cast, played, strict=True)):
            performer.samples, performer.outside, performer.source = samples, {}, None
            motion = recorded.motion_of(simulated.actors[number], bodies[:, simulated.span_of(number)])
            motions.append(motion[:, : len(performer.doll.names)])
        for each in cast:
            changes.remember_action(each.target)
        keying.write(context, cast, motions, frames, BakeSettings())
        for each in cast:
            takes.make_original(each.target, f"{each.name} Take")


def _key_piece(
    context: Any,
    changes: Changes,
    target: Any,
    matrices: Floats,
    frames: range,
    is_shot: bool,
    moved: dict[int, Floats],
) -> Floats:
    """Returns its matrices in the scene's units. Only a parent that is a piece too still carries it."""
    units, world = survey.units_per_metre(context.scene), matrices.copy()
    world[:, :3, 3 if is_shot else slice(4)] *= units
    own = world
    if target.parent and target.parent.session_uid in moved:
        own = np.linalg.inv(moved[target.parent.session_uid] @ np.array(target.matrix_parent_inverse)) @ world
    else:
        changes.set_parent(target, None, "OBJECT", "", Matrix())
    places, turns, sizes = (
        np.array(each) for each in zip(*(Matrix(each).decompose() for each in own.tolist()), strict=True)
    )
    shown = np.flatnonzero(sizes.any(axis=1))
    # A shot that is unused has no size, and waits where it is next seen, so that it leaves no streak.
    nearest = (
        shown[np.abs(np.arange(len(own))[:, None] - shown).argmin(axis=1)]
        if is_shot and len(shown)
        else slice(None)
    )
    changes.set(target, rotation_mode="QUATERNION")
    changes.remember_action(target)
    channels = {"location": places[nearest], "rotation_quaternion": turns[nearest], "scale": sizes}
    clips.write(target, f"{target.name} Take", frames.start, channels)
    return world

"""Turning what the playground has recorded into a take, with a track for each object.

A take is the recorded motion of one play. A performer is a character or a loose prop, a piece is a toy, an
apple or a shot from the hand, and a jelly is a soft body. A moment is one recorded frame: the rigid bodies'
states, the displacements of the jellies' cage nodes, and the pieces' world matrices. `names` has the name of
each object in the scene, by its session_uid.
"""

from typing import Any

import numpy as np

from ....core.physics.soft import storing
from ....core.physics.world.ties import follow_actors
from ....core.runtime.arrays import Floats, Records
from ....core.session.playground.take_file import JellyTrack, PerformerTrack, PieceTrack, Take
from ....core.session.playground.takes import Recorder, motion_of
from ....core.session.playground.world import Playground
from ...physics.skeleton import attachments
from ...physics.soft import remodelling
from ...scene import coordinates, objects
from .participants import Participants


def make_take(
    scene: Any,
    frame: int,
    participants: Participants,
    shots: list[int],
    playground: Playground,
    recorder: Recorder,
) -> Take:
    """Return the take of the objects that are still in the scene.

    `frame` is the one at which the scene stood during the play, and `shots` are the shots' session_uids.
    """
    names = {uid: each.name for uid, each in objects.by_uid(scene).items()}
    bodies, nodes, matrices = map(np.array, zip(*recorder.moments, strict=True))
    performers = _performer_tracks(names, participants, playground, bodies)
    pieces = [
        PieceTrack(names[uid], uid in shots, matrices[:, number])
        for number, uid in enumerate((*participants.pieces, *shots))
        if uid in names
    ]
    jellies = _jelly_tracks(names, participants, playground, bodies, nodes)
    return Take(
        scene=scene.name,
        frame=frame,
        fps=recorder.fps,
        units_per_metre=coordinates.units_per_metre(scene),
        frame_count=len(recorder.moments),
        cuts=recorder.cuts,
        performers=performers,
        pieces=pieces,
        jellies=jellies,
        attached=_attached(scene, {each.name for tracks in (performers, pieces, jellies) for each in tracks}),
    )


def _performer_tracks(
    names: dict[int, str], participants: Participants, playground: Playground, bodies: Records
) -> list[PerformerTrack]:
    """Return a track of world matrices for each performer, from the (frames, bodies) recorded states."""
    simulated = playground.simulation.rigid_model
    tracks = []
    for number, performer in enumerate(participants.performers):
        if performer.uid in names:
            motion = motion_of(simulated.actors[number], bodies[:, simulated.span_of(number)])
            links = list(performer.ragdoll.names)
            bones = links if performer.is_character else []
            tracks.append(PerformerTrack(names[performer.uid], bones, motion[:, : len(links)]))
    return tracks


def _jelly_tracks(
    names: dict[int, str], participants: Participants, playground: Playground, bodies: Records, nodes: Floats
) -> list[JellyTrack]:
    """Return a track with a clip for each soft body, from all the nodes' (frames, nodes, 3) displacements."""
    if not playground.soft_bodies:
        return []
    simulation = playground.soft_bodies.simulation
    rigid_model = playground.simulation.rigid_model
    actors = rigid_model.actors[: len(participants.performers)]
    is_tied = any(body.ties or body.carrier for body in playground.setup.soft_bodies)
    motions = [
        motion_of(actor, bodies[:, rigid_model.span_of(index)])
        for index, actor in enumerate(actors)
        if is_tied
    ]
    tracks = []
    for part, model, span in zip(
        participants.soft_parts, simulation.discretizations, simulation.arrays.bodies["nodes"], strict=True
    ):
        if part.uid in names:
            # The clip is in the axes of its object, which may ride on a prop or a bone.
            model.jelly = follow_actors(model.jelly, motions, [actor.lead[1] for actor in actors])
            clip = storing.clip_of(
                model, nodes[:, slice(*span)] + model.rest, model.jelly, first_vertex=0, storage="AUTO"
            )
            clip = remodelling.without_vertices(clip, part.centre_line)
            values = dict(vars(part.remodelling)) if part.remodelling else None
            tracks.append(
                JellyTrack(names[part.uid], part.is_applied, part.vertices, part.cuts, clip, values)
            )
    return tracks


def _attached(scene: Any, names: set[str]) -> dict[str, list[str]]:
    """Return the names of the other objects that each of the named ones carries."""
    holders = {each for each in scene.objects if each.name in names}
    attached: dict[str, list[str]] = {name: [] for name in names}
    for each in scene.objects:
        if each not in holders and (held := attachments.holder_of(each, holders)):
            attached[held[0].name].append(each.name)
    return attached

"""Baking a world that has a piste's safety nets, with only those spans that its bodies reach.

A span is the netting between two poles. Which ones are reached is known only from a bake, so the world is
baked again for as long as its bodies come near spans that were not simulated.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...runtime.arrays import Floats, Mask
from ..soft.anchors import swept_boxes
from .nets import BakedNet, Netting, SimulatedNet
from .setup import WorldBake, WorldSetup

_MAX_BAKES = 4
_MAX_SPANS = 40  # that are simulated, of one piste
_LIMB = 0.2  # of a character's size: how far its flesh reaches beyond its bones' heads
_LOOK_AHEAD = 0.4  # s, for which bodies are taken to keep their first velocity, to guess the first spans

Paths = tuple[Floats, float]  # (frames, spheres, 3) centres, and their radius in metres


def bake_with_nets(setup: WorldSetup, bake: Callable[[WorldSetup], WorldBake]) -> WorldBake:
    """Return what `bake` makes of the world, with the spans that are reached as further soft bodies."""
    chosen = [_reached(netting, _first_paths(setup)).any(axis=0) for netting in setup.nets]
    chosen = [
        netting.with_neighbours(spans) | netting.baked_before()
        for netting, spans in zip(setup.nets, chosen, strict=True)
    ]
    for _ in range(_MAX_BAKES):
        nets = {
            index: SimulatedNet(setup.nets[index], spans) for index, spans in enumerate(chosen) if spans.any()
        }
        colliders = setup.environment.static_colliders
        for net in nets.values():
            colliders = net.without_replaced(colliders)
        environment = replace(setup.environment, static_colliders=colliders)
        bodies = [*setup.soft_bodies, *(net.rope for net in nets.values())]
        result = bake(replace(setup, environment=environment, soft_bodies=bodies))
        paths = _baked_paths(setup, result)
        reached = [_reached(netting, paths) for netting in setup.nets]
        missed = [index for index, spans in enumerate(reached) if (spans & ~chosen[index]).any()]
        wider = {
            index: setup.nets[index].with_neighbours(chosen[index] | reached[index].any(axis=0))
            for index in missed
        }
        if not missed or max(spans.sum() for spans in wider.values()) > _MAX_SPANS:
            break
        chosen = [wider.get(index, spans) for index, spans in enumerate(chosen)]

    result.notes += [
        f"only some of the spans of {setup.nets[index].name} that are reached give way" for index in missed
    ]
    own_count = len(setup.soft_bodies)
    for (index, net), clip in zip(nets.items(), result.clips[own_count:], strict=True):
        past = setup.nets[index].past
        earlier = past.reached_by if past else []
        if reaching := sorted({*earlier, *np.flatnonzero(reached[index].any(axis=1)).tolist()}):
            result.nets.append(BakedNet(index, net.replaces, *net.shown(clip), reaching))
    del result.clips[own_count:]
    return result


def _reached(netting: Netting, all_paths: list[Paths]) -> Mask:
    """Return (bodies, spans): which spans each body comes near."""
    return np.reshape([netting.reached_by(*paths) for paths in all_paths], (-1, len(netting.feet))).astype(
        bool
    )


def _radii(setup: WorldSetup) -> list[float]:
    """Return how far each actor reaches from the origins of its links."""
    return [
        _LIMB * actor.size
        if len(actor.shapes) > 1
        else actor.size / 2 + float(np.linalg.norm(actor.shapes[0].centre))
        for actor in setup.actors
    ]


def _first_paths(setup: WorldSetup) -> list[Paths]:
    """Return where each actor is headed at the start."""
    paths = []
    for actor, radius in zip(setup.actors, _radii(setup), strict=True):
        before, start, _ = actor.lead[..., :3, 3][:, actor.ragdoll.body_links]
        paths.append(
            (np.array([start, start + (start - before) * setup.environment.fps * _LOOK_AHEAD]), radius)
        )
    return paths


def _baked_paths(setup: WorldSetup, result: WorldBake) -> list[Paths]:
    """Return where each actor went, and then each of the world's own soft bodies."""
    paths = [
        (motion[..., :3, 3][:, actor.ragdoll.body_links], radius)
        for actor, motion, radius in zip(setup.actors, result.motions, _radii(setup), strict=True)
    ]
    for body, clip in zip(setup.soft_bodies, result.clips, strict=False):
        boxes = swept_boxes(body, clip, body.start + np.arange(setup.frames))
        is_free = not body.weights_of("Pin").any()  # A flag beside a net is not going anywhere.
        paths.append(
            (
                boxes.mean(axis=1)[: None if is_free else 1, None],
                np.ptp(body.positions, axis=0).max() / 2 * is_free,
            )
        )
    return paths

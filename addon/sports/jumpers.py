"""Animating the user's own humanoid as a ski jumper.

A performer is the character as a `SimulatedObject`: its armature (`target`) and its ragdoll. A ragdoll's
links are its bones, and its bodies are the links that have a shape and a role such as "Left Thigh".
"""

from typing import Any

from ...core.geometry.transforms import decompose
from ...core.physics.skeleton.ragdoll import Ragdoll
from ...core.physics.skeleton.settings import PREFIX, BakeSettings, BulkSettings
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from ..physics.rigid import bake_actions, keying, sampling
from ..physics.rigid.simulated_objects import SimulatedObject
from ..physics.soft import followers
from ..scene import timeline


def performer_named(context: Any, name: str) -> SimulatedObject:
    """Return the named character, or raise an error if it is not a visible humanoid."""
    armature = context.view_layer.objects.get(name)
    if not armature or armature.type != "ARMATURE" or not armature.visible_get():
        raise RidgeliftError(f"the scene has no visible armature named {name!r} to jump")
    with followers.unbaked(context, [armature]):  # Its soft bodies count as ordinary skins meanwhile.
        (performer,) = SimulatedObject.all_of(context, [armature], props=[])
    roles = {body.role for body in performer.ragdoll.bodies}
    if not {"Left Thigh", "Right Thigh"} <= roles:
        raise RidgeliftError(f"{name} cannot jump: it is not a humanoid, with two legs, a spine and two arms")
    return performer


def humanoid_of(context: Any, performer: SimulatedObject) -> tuple[str, Ragdoll, float, BulkSettings]:
    """Return what the worker needs to pose the character: its name, ragdoll, scale in metres, and mass."""
    root_matrix = performer.links_now(context)[0]
    _, scale = decompose(root_matrix)  # negative if it is mirrored
    return performer.name, performer.ragdoll, float(scale), BulkSettings.taken_from(performer.target, PREFIX)


def animate(context: Any, performer: SimulatedObject, links: Floats) -> Any:
    """Give the character a new action from the scene's first frame on, and return its armature.

    `links` are the world matrices to key, as (frames, links, 4, 4) in metres.
    """
    first = timeline.first_frame(context.scene)
    frames = range(first, first + len(links))
    # Keying needs the matrices that the armature plays now, from one frame early. The scene is stepped
    # through with the skins' modifiers off, and its frame is then restored.
    with sampling.scrubbing(context, [performer.target]):
        (performer.samples,) = sampling.played(context, [performer], range(first - 1, frames.stop))
    keying.write(context, [performer], [links], frames, BakeSettings())
    # The action becomes the armature's own animation, under this name, and replaces any earlier jump.
    bake_actions.settle(performer.target, f"{performer.name} Jump")
    bake_actions.finish(performer.target, "Jump")
    return performer.target

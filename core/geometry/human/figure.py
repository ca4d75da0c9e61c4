"""The whole figure, put together from its parts and bound to its bones."""

from functools import cache

import numpy as np

from ..lofting import Surface
from ..rigged_models import Influences, RiggedMesh
from ..transforms import X, compose
from .boots import boot
from .clothes import add_clothed_body
from .detail import Detail
from .gear import hood
from .hands import hand
from .head import head
from .headgear import headgear
from .outfits import Cut, Palette
from .skeleton import SIDES, arm_frame, bone_weights, joint
from .trimmings import add_trimmings

_RELAXED_HAND, _GRIPPING_HAND = 0.22, 0.95  # its closure
_SKI_GLOVE, _SKI_BOOT = (1.15, 1.25, 1), (1.2, 1.02, 1.15)  # factors on their size
_HAND_PIVOT = 0, 0, 0.02  # from its wrist
_HAND_IN_ARM = np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)])  # with its thumb forwards and its palm down


def figure(cut: Cut, palette: Palette, detail: Detail) -> RiggedMesh:
    """Return the figure in an outfit, skinned to `skeleton.SKELETON`."""
    surface, blend = _surface(cut, detail)
    return RiggedMesh.of_surface(surface, palette)._replace(bones=blend.bones[:, 0].copy(), blend=blend)


@cache
def _surface(cut: Cut, detail: Detail) -> tuple[Surface, Influences]:
    """Return the figure's surface, and the bones that move each vertex that its faces use."""
    surface = Surface()
    add_clothed_body(surface, cut, detail)
    if detail.is_at_least(Detail.REDUCED):
        add_trimmings(surface, cut)
    has_extremities = detail is not Detail.PROXY
    # A skier's gloves and goggles hide what the full detail would add.
    covered = Detail.REDUCED if cut.is_baggy and detail is Detail.FULL else detail
    if has_extremities:
        either_hand = hand(covered, _GRIPPING_HAND if cut.is_baggy else _RELAXED_HAND)
        either_boot = boot(covered)
        if cut.is_baggy:
            either_hand.vertices *= _SKI_GLOVE
            either_boot.vertices *= _SKI_BOOT
            surface.merge(hood(covered), np.eye(4))
        for suffix in SIDES:
            axes = arm_frame(suffix)[:3, :3] @ _HAND_IN_ARM
            surface.merge(either_hand, compose(axes, joint("Hand" + suffix) - axes @ _HAND_PIVOT))
            surface.merge(either_boot, compose(np.eye(3), X * joint("Foot" + suffix)))
    first_of_head = len(surface.vertices)
    surface.merge(head(covered), np.eye(4))
    if has_extremities:
        surface.merge(headgear(covered, cut.has_helmet), np.eye(4))
    used = np.unique(surface.faces)
    return surface, Influences.strongest(bone_weights(surface.vertices[used], used >= first_of_head))

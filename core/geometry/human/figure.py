"""The whole figure, put together from its parts and bound to its bones."""

from functools import cache

import numpy as np

from ..lofting import Surface
from ..rigged_models import RiggedMesh
from ..transforms import X, compose
from .boots import boot
from .clothes import add_clothed_body
from .detail import Detail
from .hands import hand
from .head import head
from .headgear import headgear
from .outfits import Cut, Palette
from .skeleton import SIDES, arm_frame, bone_weights, joint
from .trimmings import add_trimmings

_RELAXED_HAND = 0.22  # its closure
_HAND_PIVOT = 0, 0, 0.02  # from its wrist
_HAND_IN_ARM = np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)])  # with its thumb forwards and its palm down


def figure(cut: Cut, palette: Palette, detail: Detail) -> RiggedMesh:
    """Return the figure in an outfit, skinned to `skeleton.SKELETON`."""
    surface, first_of_head = _surface(cut, detail)
    model = RiggedMesh.of_surface(surface, palette)
    return model.weighted(bone_weights(model.vertices, np.unique(surface.faces) >= first_of_head))


@cache
def _surface(cut: Cut, detail: Detail) -> tuple[Surface, int]:
    """Return the figure's surface, and the index from which on its vertices are those of the head."""
    surface = Surface()
    add_clothed_body(surface, cut, detail)
    if detail.is_at_least(Detail.REDUCED):
        add_trimmings(surface, cut)
    has_extremities = detail is not Detail.PROXY
    if has_extremities:
        either_hand, either_boot = hand(detail, _RELAXED_HAND), boot(detail)
        for suffix in SIDES:
            axes = arm_frame(suffix)[:3, :3] @ _HAND_IN_ARM
            surface.merge(either_hand, compose(axes, joint("Hand" + suffix) - axes @ _HAND_PIVOT))
            surface.merge(either_boot, compose(np.eye(3), X * joint("Foot" + suffix)))
    first_of_head = len(surface.vertices)
    surface.merge(head(detail), np.eye(4))
    if has_extremities:
        surface.merge(headgear(detail, cut.has_helmet), np.eye(4))
    return surface, first_of_head

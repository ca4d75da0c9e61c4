"""Making many edits of node trees for the price of one.

Blender checks a whole tree after each link and each constant that a script sets, which is most of the time
that a large group takes to build. It has no switch for that. But it skips the check while another is under
way, and a check calls the `update` method of a tree whose type is defined in Python. So the edits are made
from there. A Blender that did not skip the checks would only be slower.
"""

from collections.abc import Callable, Sequence
from typing import Any

import bpy

Edit = Callable[[], object]

_waiting: list[Edit] = []  # with the next one last
_errors: list[Exception] = []


class RidgeliftBatchTree(bpy.types.NodeTree):
    """A node tree that exists only for a moment, and makes the waiting edits when Blender checks it."""

    bl_label = "Ridgelift Batch"
    bl_icon = "NONE"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        """Keep this type out of the menu of editors."""
        return False

    def update(self) -> None:
        """Make the waiting edits. An error is kept for the caller, since Blender would only print it."""
        try:
            _make_waiting_edits()
        except Exception as error:
            _waiting.clear()
            _errors.append(error)


def make_edits(edits: Sequence[Edit]) -> None:
    """Call functions that link or set the nodes of one tree, in order, and have Blender check it once."""
    _waiting[:] = reversed(edits[:-1])
    tree_type: Any = RidgeliftBatchTree
    if tree_type.is_registered:
        batch: Any = bpy.data.node_groups.new("Ridgelift Batch", tree_type.__name__)
        batch.nodes.new("NodeFrame")
        bpy.data.node_groups.remove(batch, do_unlink=False)
    if _errors:
        raise _errors.pop()
    _waiting[:0] = edits[-1:]  # Blender's check after this one covers all the others.
    _make_waiting_edits()


def _make_waiting_edits() -> None:
    while _waiting:
        _waiting.pop()()

"""Whether a bake carries on from the earlier bakes of its objects, as From Here does, or drops them.

A performer is a character or a prop as it was read. A clip is a soft body's baked motion.
"""

from collections.abc import Sequence
from typing import Any

from ....core.physics.world.settings import WorldBakeSettings
from ....core.runtime.errors import RidgeliftError
from ...scene import timeline
from ..rigid import retiming
from ..rigid.simulated_objects import SimulatedObject
from ..soft import resuming


def decide(
    scene: Any,
    performers: Sequence[SimulatedObject],
    soft_bodies: Sequence[Any],
    start: int,
    from_here: bool | None,
    settings: WorldBakeSettings,
) -> tuple[int | None, int]:
    """Return the first frame of the earlier bakes if they are carried on, and that of the new soft clips.

    Performers whose earlier bakes are dropped are marked as retimed.
    """
    if settings.loop and from_here is None:
        from_here = False
    earlier_start = retiming.retime_or_carry_on(scene, performers, start, from_here)
    soft_start = min(resuming.first_frames(soft_bodies), default=start)
    if from_here is None:
        is_dropped = any(performer.is_retimed for performer in performers)
        from_here = earlier_start is not None or (
            not is_dropped and soft_start <= timeline.first_frame(scene)
        )
    if not from_here or soft_start >= start:
        soft_start = start
    elif earlier_start is None or soft_start < earlier_start:
        earlier_start = soft_start
    if settings.loop and earlier_start is not None:
        raise RidgeliftError("a loop changes its first frames, so it cannot go on from a bake: turn off Loop")
    return earlier_start, soft_start

"""Rigid and soft bodies in one scene, with one clock. A bake and live play step it the same way."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..rigid.actor import Environment
from ..soft.body import Deformable, Water

if TYPE_CHECKING:
    from ..rigid.simulation import RigidSimulation
    from ..soft.hands import Hand


class World:
    """Soft bodies, and the rigid ones that they act on. Either kind may be missing."""

    def __init__(
        self,
        rigid: "RigidSimulation | None",
        soft_bodies: Sequence[Deformable],
        environment: Environment,
        waters: Sequence[Water] = (),
    ) -> None:
        """From now on, whatever advances `rigid` advances the soft bodies too.

        They share its colliders, whose frame its owner goes on setting.
        """
        self.rigid = rigid
        self.soft = self._coupling = None
        self._frame_dt = 1 / environment.fps
        if not soft_bodies:
            return
        # These are late so that a world loads only the solvers that it needs. An Intel Mac has no MuJoCo.
        from ..soft.simulation import RigidContext, SoftSimulation

        if not rigid:
            self.soft = SoftSimulation(soft_bodies, environment, waters)
            return
        from .coupling import Coupling

        heaviest = float(rigid.models["subtree_mass"].max())
        context = RigidContext(len(rigid.bodies), heaviest, rigid.colliders)
        self.soft = SoftSimulation(soft_bodies, environment, waters, context=context)
        self._coupling = Coupling(rigid, self.soft)

    def step(self, hands: "Sequence[Hand | None]" = ()) -> None:
        """Advance by one frame, at whose end the hands are as given. None is a hand that is not tracked."""
        if self._coupling:
            self._coupling.hands = hands
        if self.rigid:
            self.rigid.advance(self._frame_dt)
        elif self.soft:
            self.soft.step(hands)

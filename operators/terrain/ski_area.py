"""Add Piste and Add Lift, which build along the splines of the active curve."""

from typing import Any

from ...addon.runtime.settings import with_settings
from ...addon.site import resort
from ...core.site.resort.settings import LiftSettings, PisteSettings
from ..base import Operator

_MAX_CLIMB = 0.03  # the uphill gradient that a skier can glide over


class _OnCurve(Operator):
    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if the active object is a curve."""
        active = context.view_layer.objects.active
        if active and active.type == "CURVE":
            return None
        return "Draw a curve over a terrain, and make it active"


@with_settings(PisteSettings)
class RIDGELIFT_OT_add_piste(_OnCurve):
    """Grade and groom a ski run along each spline of the active curve, in place of any built before"""

    bl_idname = "ridgelift.add_piste"
    bl_label = "Add Piste"

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._add(context))

    def _add(self, context: Any) -> None:
        """Build the pistes, and report each one's length and gradient, which is positive downhill."""
        curve = context.view_layer.objects.active
        for target, piste in resort.add_pistes(context, curve, PisteSettings.taken_from(self)):
            steepest = piste.gradients.max()
            self.report({"INFO"}, f"{target.name}: {piste.length:,.0f} m, {steepest:.0%} at its steepest")
            if piste.gradients.min() < -_MAX_CLIMB:
                self.report({"WARNING"}, f"{target.name} climbs in places, where skiers would have to walk")


@with_settings(LiftSettings)
class RIDGELIFT_OT_add_lift(_OnCurve):
    """Build a chairlift between the ends of each spline of the active curve, in place of any built before"""

    bl_idname = "ridgelift.add_lift"
    bl_label = "Add Lift"

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._add(context))

    def _add(self, context: Any) -> None:
        """Build the lifts, and report each one's towers and rise."""
        curve = context.view_layer.objects.active
        for target, lift in resort.add_lifts(context, curve, LiftSettings.taken_from(self)):
            rise = lift.cable[0] - lift.cable[-1]  # The cable's heights start at the top station.
            tower_count = len(lift.towers) - 2  # The two stations are in that list too.
            self.report({"INFO"}, f"{target.name}: {tower_count} towers, rising {rise:,.0f} m")

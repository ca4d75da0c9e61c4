"""Add Piste and Add Lift."""

from typing import Any

from ...addon.runtime.settings import with_settings
from ...addon.site import resort
from ...core.site.resort.settings import LiftSettings, PisteSettings
from ..base import Operator


class _OnCurve(Operator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        active = context.view_layer.objects.active
        return (
            None if active and active.type == "CURVE" else "Draw a curve over a terrain, and make it active"
        )


@with_settings(PisteSettings)
class RIDGELIFT_OT_add_piste(_OnCurve):
    """Grade and groom a ski run along each line of the active curve. Doing it again replaces them"""

    bl_idname = "ridgelift.add_piste"
    bl_label = "Add Piste"

    def execute(self, context: Any) -> Any:
        def add() -> None:
            for each, piste in resort.add_pistes(
                context, context.view_layer.objects.active, PisteSettings.taken_from(self)
            ):
                self.report(
                    {"INFO"},
                    f"{each.name}: {piste.length:,.0f} m, {piste.gradients.max():.0%} at its steepest",
                )
                if piste.gradients.min() < -0.03:
                    self.report({"WARNING"}, f"{each.name} climbs in places, where skiers would have to walk")

        return self.change_scene(context, add)


@with_settings(LiftSettings)
class RIDGELIFT_OT_add_lift(_OnCurve):
    """Build a chairlift between the ends of each line of the active curve. Doing it again replaces them"""

    bl_idname = "ridgelift.add_lift"
    bl_label = "Add Lift"

    def execute(self, context: Any) -> Any:
        def add() -> None:
            for each, lift in resort.add_lifts(
                context, context.view_layer.objects.active, LiftSettings.taken_from(self)
            ):
                rise = lift.cable[0] - lift.cable[-1]
                self.report({"INFO"}, f"{each.name}: {len(lift.towers) - 2} towers, rising {rise:,.0f} m")

        return self.change_scene(context, add)

"""The operators that make the active curve a source of the site on the terrain under it.

A site is a terrain with what stands on it. An update of the site builds along the curve, and again after each
edit.
"""

from typing import Any

from ...addon.runtime.settings import with_settings
from ...addon.runtime.transaction import Transaction
from ...addon.scene import objects, records
from ...addon.site import members, resort, updates
from ...core.runtime.settings import Settings
from ...core.site.lift.settings import LiftSettings
from ...core.site.resort.settings import LandSettings, PisteSettings
from ..base import Operator


class _OnCurve(Operator):
    """An operator that builds a piste or a lift along the active curve."""

    # Blender takes an annotation for a property, so these two have values instead.
    route_kind = ""  # "piste", "lift" or "land"
    settings = Settings

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if the active object is a local curve."""
        active = context.view_layer.objects.active
        if active and active.type == "CURVE":
            return objects.linked_data_message([active])
        return "Draw a curve over a terrain, and make it active"

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: self._add(context))

    def _add(self, context: Any) -> None:
        """Store the settings on the curve, update its site, and report what is built."""
        curve = context.view_layer.objects.active
        notes = updates.prepare(context)
        on_curve = members.settings_of(curve, self.route_kind)
        with Transaction() as changes:
            for name in self.settings.declared():
                if on_curve.enabled and not self.properties.is_property_set(name):
                    setattr(self, name, getattr(on_curve, name))  # It keeps what it has.
                changes.set(on_curve, **{name: getattr(self, name)})
            changes.set(on_curve, enabled=True)
            changes.set(curve.ridgelift, set_into=resort.terrain_under(context, curve))
            notes += updates.update(context, required=curve)
            changes.commit()
        (built,) = resort.built_in(context.scene)[curve, self.route_kind]
        record = records.read(built)
        self.report({"INFO"}, f"{built.name}: {record['summary'] or 'added'}")
        if record["warning"]:
            notes.append(f"{built.name}: {record['warning']}")
        for note in notes:
            self.report({"WARNING"}, note)


@with_settings(PisteSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_add_piste(_OnCurve):
    """Grade and groom a ski run along each spline of the active curve. It follows the curve from then on"""

    bl_idname = "ridgelift.add_piste"
    bl_label = "Add Piste"
    route_kind = "piste"
    settings = PisteSettings


@with_settings(LiftSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_add_lift(_OnCurve):
    """Build a ski lift between the ends of each spline of the active curve.

    It follows the curve from then on
    """

    bl_idname = "ridgelift.add_lift"
    bl_label = "Add Lift"
    route_kind = "lift"
    settings = LiftSettings


@with_settings(LandSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_add_land(_OnCurve):
    """Make the active curve a road or a stream, or the edge of a lake or a forest"""

    bl_idname = "ridgelift.add_land"
    bl_label = "Add Road, Water or Forest"
    route_kind = "land"
    settings = LandSettings

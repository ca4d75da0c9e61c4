"""The Hill panel, for ski jumping hills.

A certificate is the set of dimensions that defines a hill's profile, and `values` is the hill's property
group that holds them. `section` draws a subpanel, and returns its layout, or None while it is closed.
`button` and `passing` copy the sidebar's settings to an operator's properties.
"""

from typing import Any

import bpy

from ...core.site.hill.presets import PRESETS
from ...core.site.hill.profile import unusual
from ...core.site.hill.settings import ScannedSettings, VenueSettings
from ...core.sports.ski_jump.settings import JumpSettings
from ..runtime import status
from ..scene import records
from ..site.hill import hills
from ..site.hill.fits import FULL_DEVIATION
from . import site_panel
from .widgets import Sidebar, button, fields, hint, paragraph, passing, section

# The sections of the hill's certificate: each property, and any words that explain its symbol.
_CERTIFICATE = {
    "In-run": {
        "transition": "",
        "e1": "Length",
        "es": "Gate Span",
        "gates": "",
        "t": "Table",
        "gamma": "Slope",
        "alpha": "Table Slope",
        "r1": "Radius",
        "s": "Table Height",
        "b1": "Width",
    },
    "Landing Slope": {
        "w": "K Point",
        "HS": "Hill Size",
        "h": "Drop to K",
        "n": "Run to K",
        "beta_0": "Knoll",
        "beta_P": "Slope",
        "beta": "Slope",
        "beta_L": "Slope",
        "r_L": "Radius",
        "r2L": "Radius",
        "r2": "Radius",
        "a": "Outrun",
        "b2": "Knoll Width",
        "bK": "Width at K",
        "bA": "Outrun Width",
    },
    "Site": {"altitude": "", "wind_factor": "", "gate_factor": ""},
}
_SIZES = 60, 90, 105, 140, 240  # m, of the designed hills in the menu


class RIDGELIFT_MT_hills(bpy.types.Menu):
    """Add a real hill, one designed for a size, or one from a certificate"""

    bl_label = "Add Ski Hill"

    def draw(self, context: Any) -> None:
        row = self.layout.row()
        real = row.column()
        other = row.column()
        real.label(text="Real")
        for key, (name, _) in PRESETS.items():
            real.operator("ridgelift.add_ski_hill", text=name, translate=False).hill = key
        other.label(text="Designed")
        for size in _SIZES:
            other.operator("ridgelift.add_ski_hill", text=f"HS{size}").hill = f"HS{size}"
        other.separator()
        other.operator("ridgelift.open_certificate", text="From a Certificate...", icon="FILEBROWSER")


class RIDGELIFT_PT_hill(Sidebar):
    bl_label = "Hill"

    def draw(self, context: Any) -> None:
        layout = self.layout
        hill = hills.chosen(context)
        row = layout.row()
        row.scale_y = 1.5
        row.menu("RIDGELIFT_MT_hills", icon="ADD")
        if not hill:
            return
        values = hill.ridgelift_hill
        scene = context.scene.ridgelift
        row = layout.row()
        row.label(text=hill.name, icon="OBJECT_DATA", translate=False)
        row.operator("ridgelift.remove_hill", text="", icon="TRASH", emboss=False)
        if problem := hills.problem_of(hill):
            paragraph(layout.box(), context, f"Not rebuilt: {problem}", "ERROR")
        site_panel.draw_volumes_of(layout, hill)
        layout.row().prop(values, "look", expand=True)
        _draw_certificate(layout, values)
        if not problem:
            for note in unusual(hills.certificate_of(hill)):  # the ways in which it departs from the norm
                paragraph(layout, context, note, "INFO")
        if body := section(layout, "Furniture"):
            fields(body.column(), values, VenueSettings)
        if body := section(layout, "Terrain and Scan"):
            body.prop(values, "terrain")
            body.operator("ridgelift.fit_hill", icon="OUTLINER_OB_POINTCLOUD")
            if "rms_error" in records.read(hill):  # It has been fitted to a scan.
                fields(body.column(), values, ScannedSettings)
                body.label(text=f"Full colour is {FULL_DEVIATION} m; grey is unscanned")
        if body := section(layout, "Jump"):
            hint(body, "A gate or speed of 0 is automatic")
            column = body.column()
            for name in JumpSettings.declared():
                if name != "attack" or scene.model != "TUNNEL":
                    column.prop(scene, name)
            passing(body.operator("ridgelift.report_jump", icon="GRAPH"), scene, JumpSettings)
        layout.prop(scene, "jumper")
        bake = button(layout, "ridgelift.bake_jump", "ACTION", scene, JumpSettings)
        bake.rig = scene.jumper.name if scene.jumper else ""
        status.draw_progress(layout, "hill")


def _draw_certificate(layout: Any, values: Any) -> None:
    """Draw the hill's dimensions, with labels such as "Length, e1"."""
    for title, meanings in _CERTIFICATE.items():
        if body := section(layout, title):
            hint(body, "0 is the usual width or factor")
            column = body.column()
            column.use_property_split = False
            for name, meaning in meanings.items():
                symbol = values.bl_rna.properties[name].name
                split = column.split(factor=0.62)
                split.alignment = "RIGHT"
                split.label(text=f"{meaning}, {symbol}" if meaning else symbol)
                split.prop(values, name, text="")

"""Update Site, which brings each terrain's earthworks, pistes, lifts, hills and plants up to date."""

from typing import Any

from ...addon.site import updates
from ..base import Operator


class RIDGELIFT_OT_update_site(Operator):
    """Make the ground, pistes, lifts, hills and plants of every terrain follow their latest edits"""

    bl_idname = "ridgelift.update_site"
    bl_label = "Update Site"

    def execute(self, context: Any) -> Any:
        """Update the sites. A source that has to be left out is an error, but the rest is still updated."""
        outcome = self.change_scene(context, lambda: self._update(context))
        if problems := updates.problems_in(context.scene):
            self.report({"ERROR"}, "; ".join(problems))
        return outcome

    def _update(self, context: Any) -> None:
        for note in updates.update(context):
            self.report({"WARNING"}, note)

"""The menu of sample scenes, at the top of the sidebar."""

from typing import Any

from .widgets import Sidebar


class RIDGELIFT_PT_samples(Sidebar):
    bl_label = "Ridgelift"
    bl_options = {"HIDE_HEADER"}

    def draw(self, context: Any) -> None:
        self.layout.operator_menu_enum(
            "ridgelift.open_sample", "sample", text="Sample Scenes", icon="SCENE_DATA"
        )

"""OpenXR actions, for every controller that Blender's VR add-on knows."""

from typing import Any

import bpy

from ..session.preferences import pilot_of

ACTION_SET = "ridgelift"
HANDS, PAD = ("/user/hand/left", "/user/hand/right"), ("/user/gamepad",)

# Each interaction profile's input for each of these actions.
# A cell is an input of both hands, "left | right" where they differ, or "-" for none.
_HAND_ACTIONS = "flap", "fold", "stick", "menu", "marker", "recentre"
_HAND_TABLE = {
    "valve/index_controller":        "trigger/value  squeeze/force  thumbstick  b/click           a/click           thumbstick/click",
    "oculus/touch_controller":       "trigger/value  squeeze/value  thumbstick  y/click|b/click   x/click|a/click   thumbstick/click",
    "htc/vive_controller":           "trigger/value  squeeze/click  trackpad    menu/click        trackpad/click    -",
    "microsoft/motion_controller":   "trigger/value  squeeze/click  thumbstick  menu/click        trackpad/click    thumbstick/click",
    "khr/simple_controller":         "select/click   -              -           -|menu/click      menu/click|-      -",
    "hp/mixed_reality_controller":   "trigger/value  squeeze/value  thumbstick  y/click|b/click   x/click|a/click   thumbstick/click",
    "htc/vive_cosmos_controller":    "trigger/value  squeeze/click  thumbstick  y/click|b/click   x/click|a/click   thumbstick/click",
    "htc/vive_focus3_controller":    "trigger/value  squeeze/click  thumbstick  y/click|b/click   x/click|a/click   thumbstick/click",
    "huawei/controller":             "trigger/value  -              trackpad    back/click        trackpad/click    -",
}  # fmt: skip
_PAD_PROFILE = "microsoft/xbox_controller"
_PAD_TABLE = {
    "flap": "trigger_right/value",
    "fold": "trigger_left/value",
    "stick": "thumbstick_left",
    "roll": "thumbstick_right/x",
    "menu": "b/click",
    "marker": "x/click",
    "recentre": "y/click",
}
# These need an OpenXR extension. Suggesting one to a runtime that lacks it ends the session.
_EXTRA_CONTROLLERS = {
    "hp/mixed_reality_controller": "REVERB_G2",
    "htc/vive_cosmos_controller": "COSMOS",
    "htc/vive_focus3_controller": "FOCUS",
    "huawei/controller": "HUAWEI",
}
_ACTION_TYPES = {"grip": "POSE", "aim": "POSE", "buzz": "VIBRATION", "stick": "VECTOR2D"}
_REPLACE_EXISTING = True  # the last argument of `new`, in Blender's collections of actions and bindings
attached = False  # whether the running session has our actions
refused = ""  # the interaction profile that the runtime refused, which ended the last session


def _actions(extra_controller: str) -> dict[tuple[str, tuple[str, ...]], dict[str, list[str]]]:
    """Return the component paths of each interaction profile, by each action's name and user paths.

    Of the controllers that need an OpenXR extension, only the one that `extra_controller` names is included.
    """
    actions: dict[tuple[str, tuple[str, ...]], dict[str, list[str]]] = {}
    for profile, row in _HAND_TABLE.items():
        if _EXTRA_CONTROLLERS.get(profile, extra_controller) != extra_controller:
            continue
        for name, path in (
            ("grip", "/input/grip/pose"),
            ("aim", "/input/aim/pose"),
            ("buzz", "/output/haptic"),
        ):
            actions.setdefault((name, HANDS), {})[profile] = [path, path]
        for name, cell in zip(_HAND_ACTIONS, row.split(), strict=True):
            # A binding has a path for every hand of its action, so each hand has actions of its own.
            for side, hand, path in zip(("left", "right"), HANDS, (cell.split("|") * 2)[:2], strict=True):
                if path != "-":
                    actions.setdefault((f"{side}_{name}", (hand,)), {})[profile] = [f"/input/{path}"]
    for name, path in _PAD_TABLE.items():
        actions[f"pad_{name}", PAD] = {_PAD_PROFILE: [f"/input/{path}"]}
    actions["pad_buzz", PAD] = {_PAD_PROFILE: ["/output/haptic_left"]}
    return actions


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def create_actions(*_: object) -> None:
    """Add Ridgelift's action set, inactive, to a VR session that is starting.

    Every session gets it, because actions cannot be added once a session runs, and Fly may join it later.

    The outcome is left in this module's `attached` and `refused`.
    """
    global attached, refused
    context: Any = bpy.context
    state = context.window_manager.xr_session_state
    actions = state.actionmaps.new(state, ACTION_SET, _REPLACE_EXISTING)
    attached = False
    refused = ""
    # After any refusal Blender has freed the session, and touching `state` again would crash it.
    if not state.action_set_create(context, actions):
        return
    preferences = pilot_of(context)
    for (name, user_paths), profiles in _actions(preferences.extra_controller).items():
        item = actions.actionmap_items.new(name, _REPLACE_EXISTING)
        item.type = _ACTION_TYPES.get(name.rpartition("_")[2], "FLOAT")
        item.pose_is_controller_grip = name == "grip"
        item.pose_is_controller_aim = name == "aim"
        for user_path in user_paths:
            item.user_paths.new(user_path)
        if not state.action_create(context, actions, item):
            return
        for number, (profile, paths) in enumerate(profiles.items()):
            binding = item.bindings.new(f"profile_{number}", _REPLACE_EXISTING)
            binding.profile = f"/interaction_profiles/{profile}"
            for path in paths:
                binding.component_paths.new(path)
            if not state.action_binding_create(context, actions, item, binding):
                refused = profile
                return
    attached = state.controller_pose_actions_set(context, ACTION_SET, "grip", "aim")
    # The set outlives its map, which the VR add-on would take for one of its own.
    state.actionmaps.remove(state, actions)

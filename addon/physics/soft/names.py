"""The names that a soft bake gives to its shape keys and bones, by which it finds them again."""

KEY_PREFIX = "Soft Key "
BONE_PREFIX = "Soft Node "
ROOT_BONE = "Soft Root"


def is_baked_key(name: str) -> bool:
    """Return whether a shape key of this name was made by a bake."""
    return name.startswith(KEY_PREFIX)


def is_baked_bone(name: str) -> bool:
    """Return whether a bone or vertex group of this name was made by a bake."""
    return name.startswith((BONE_PREFIX, ROOT_BONE))

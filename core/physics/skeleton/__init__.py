"""From an armature and its skin to a ragdoll's bodies and joints. `ragdoll.of_rig` is the entry point."""

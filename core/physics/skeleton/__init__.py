"""From an armature and its skin to a ragdoll's bodies and joints."""

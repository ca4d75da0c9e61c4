"""The controller that makes a ragdoll balance and walk."""

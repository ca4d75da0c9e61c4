"""The controller that makes a ragdoll balance and walk, by joint torques alone.

It follows Coros et al. 2010: an inverted pendulum chooses each foothold, inverse kinematics and PD control
take the swing leg there, and the stance leg applies a virtual force. `control` runs those parts in order.
"""

"""The generated human figure, which the Mannequin, the ski jumper, the crowd and the headset's hands share.

It is 1.75 m tall, stands at the origin in an A-pose, and faces -Y, so that its left is +X. Lengths are in
metres. The tables in these modules are its shape, as profiles for `lofting`.
"""

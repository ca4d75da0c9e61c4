"""The records that a simulation's kernels share. Places and velocities are the world's, in metres."""

from ...geometry.quaternions import load_quaternion, rotate
from ...geometry.vectors import Vector, add, cross, load_vector, subtract
from ...runtime.arrays import Record, record_dtype
from ...runtime.kernels import inline

SCENE = -1  # in place of a body
UNHIT = -1e9
PERSON = 1.75  # The size, in metres, that lengths and speeds are given for.

BODY = record_dtype(
    # Its place in the model. `parent` is negative for a root, and for a limb that has broken off.
    parent=int,
    actor=int,
    number=int,
    dof=int,
    qpos=int,
    pin_number=int,
    # Its build, in its own axes. Corners, edges and faces are spans of the shared tables.
    scale=float,  # its actor's size over a person's
    mass=float,
    centre=3,
    bound=float,
    radius=float,
    rounding=float,  # what its shape in MuJoCo lacks all round
    first_corner=int,
    last_corner=int,
    first_edge=int,
    last_edge=int,
    first_face=int,
    last_face=int,
    friction=float,
    bounce=float,
    frontage=float,
    # Its joint, and all that hangs on it
    offset=3,  # in its parent
    socket=4,
    limits=(3, 2),  # bend from the middle of its range, side and twist, in radians
    load=float,  # kg
    inertia=float,
    rotor=float,  # added inertia, without which a blow spins a hand further than a step can follow
    lever=float,  # kg m
    stiffness=float,
    # What is asked of it in this frame. The aims are a root's place, and a turn from the parent.
    strength=float,
    stay=float,
    support=float,  # the share of its weight that following bears
    aim=(2, 3),
    aim_turn=(2, 4),
    push=3,
    kick=3,  # an impulse, which the next frame uses up
    pinned=int,
    pin=(2, 3),
    pin_give=float,  # A pin that gives cannot press it through a floor.
    grip=int,  # the body that it is pinned to, if not negative
    grip_at=3,
    # Its motion
    place=3,
    turn=4,
    velocity=3,
    spin=3,
    angles=3,
    bounds=(3, 2),
    beyond_for=float,
    is_returning=int,
    was_jammed=int,  # A limb that was caught behind another is not pushed out of its own body.
    strain=3,  # the force through its joint
    is_severed=int,
    is_scripted=int,  # It and all above it are animated, so nothing can move it.
    # A place that is known to be in the open, and the surface that it is behind, if any
    haven=3,
    is_behind=int,
    wall=(3, 3),  # a point, the normal and the velocity
    wall_shape=int,
    still_found=int,  # triangles near it that do not move
    tread=float,  # how much more than the rest it grips
    traction=float,
    felt=int,  # contacts
    is_near=int,
    is_touching=int,
    is_stowed=int,  # a shot that waits out of the way, and is shown in its cannon
    stowed_at=3,
)

SHOWN = record_dtype(place=3, turn=4, strength=float, parent=int)  # what a clip needs of a body

ACTOR = record_dtype(
    first=int,  # of its bodies
    last=int,
    brisk=float,  # 1 m/s for a person
    pace=float,  # the speed of its fastest point
    hardest_hit=float,  # that it takes without going limp; 0 is any
    recovery=float,
    hit_at=float,  # UNHIT until then
    vigour=float,  # what is left of its strength
    is_untangling=int,  # While a joint returns from far out of bounds, its limbs pass through each other.
    is_stirring=int,
    quiet_for=float,  # Joints that have been all but still for a while stiffen, and so stop creeping.
    propped_for=float,  # how long it has been limp on its limbs, with its root off the ground
    tipping=float,  # from 0 to 1: how hard such an arch is rolled onto its side
)

CLOCK = record_dtype(time=float, step=float, frame=float, share=float, gravity=3, wind=3)

CONTACT = record_dtype(
    first=int,
    second=int,
    place=3,
    normal=3,  # from the first to the second
    gap=float,
    surface=3,  # the scene's velocity there
    friction=float,
    bounce=float,
    escape=float,  # the most speed with which an overlap is undone
    is_limit=int,
    # What the solver is to reach
    slip=3,
    parting=float,
    is_idle=int,
)


@inline
def in_world(body: Record, own: Vector) -> Vector:
    return add(load_vector(body.place), rotate(load_quaternion(body.turn), own))


@inline
def velocity_at(body: Record, place: Vector) -> Vector:
    return add(
        load_vector(body.velocity), cross(load_vector(body.spin), subtract(place, load_vector(body.place)))
    )

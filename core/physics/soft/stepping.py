"""Small steps of one pass each (Macklin and others 2019), between two searches for contacts."""

from math import exp, isfinite

from ...geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    cross,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    scaled,
    store_row,
    store_vector,
    subtract,
    weighted_sum,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline, kernel
from .neo_hookean import cofactors, contract, dent, solve_cell
from .state import SoftState, blend, lightness_of, share_out, span
from .water import beat

_MOST_PASSES = 4
_PIN_DAMPING = 0.4  # of critical


@kernel
def run(
    jellies: SoftState, contacts: Records, pins: Records, scratch: Floats, step: float, count: int
) -> None:
    places, velocities, before = jellies.positions, jellies.velocities, scratch[0]
    for number in range(1, count + 1):
        for body in jellies.bodies:
            if not body.is_asleep:
                _move(jellies, body, before, scratch[1], step)
        for link in jellies.links:
            _solve_link(places, jellies.lightness, link, step)
        # Under a great load one pass leaves contacts that share a node at odds.
        for _ in range(_MOST_PASSES):
            is_settled = True
            for contact in contacts:
                is_settled &= (
                    _solve_contact(places, jellies.lightness, contact, number * step) < contact.harsh
                )
            if is_settled:
                break
        for again in range(_MOST_PASSES):  # Firm pins share nodes too.
            for pin in pins:
                if not (again and pin.pace):
                    _solve_pin(jellies, pin, before, step, number / count, 1 / count)
        for body in jellies.bodies:
            for node in range(0, 0) if body.is_asleep else range(*span(body.nodes)):
                store_row(
                    velocities,
                    node,
                    scaled(subtract(load_row(places, node), load_row(before, node)), 1 / step),
                )


@inline
def _move(jellies: SoftState, body: Record, before: Floats, ahead: Floats, step: float) -> None:
    """Kelvin-Voigt damping comes free: the cells are solved where the nodes are heading, less any spin."""
    places, velocities, viscosity = jellies.positions, jellies.velocities, body.viscosity
    for index in range(*span(body.cells)) if body.yields_at else range(0, 0):
        dent(places, jellies.cells[index], jellies.forms[index], body.yields_at, body.keeps_volume > 0)
    for index in range(*span(body.pieces)):
        piece = jellies.pieces[index]
        spin, centre = load_vector(piece.spin), load_vector(piece.centre)
        for node in range(*span(piece.nodes)):
            place, velocity = (
                load_row(places, node),
                add_scaled(load_row(velocities, node), load_row(jellies.pulls, node), step),
            )
            store_row(before, node, place)
            store_row(velocities, node, velocity)
            straining = subtract(velocity, cross(spin, subtract(place, centre)))
            heading = add_scaled(add_scaled(place, velocity, step), straining, viscosity)
            store_row(places, node, heading)
            store_row(ahead, node, heading)
    per_squared_step, share = 1 / (step * (step + viscosity)), step / (step + viscosity)
    for index in range(*span(body.cells)):
        solve_cell(places, jellies.lightness, jellies.cells[index], per_squared_step)
    for node in range(*span(body.nodes)):
        coasted = add_scaled(load_row(before, node), load_row(velocities, node), step)
        store_row(
            places, node, add_scaled(coasted, subtract(load_row(places, node), load_row(ahead, node)), share)
        )


@inline
def _solve_link(places: Floats, lightness: Floats, link: Record, step: float) -> None:
    run = blend(places, link, 5)
    now = length(run) + 1e-30
    push = (link.length - now) / (lightness_of(lightness, link, 5) + link.give / step**2)
    share_out(places, lightness, link, 5, scaled(run, push / now))


@inline
def _solve_contact(places: Floats, lightness: Floats, contact: Record, seconds: float) -> float:
    """Returns how deep it was."""
    normal = load_vector(contact.normal)
    moved = subtract(blend(places, contact, contact.count), load_vector(contact.start))
    moved = add_scaled(moved, load_vector(contact.velocity), -seconds)
    depth = -dot(moved, normal) - max(contact.gap, -contact.parting * seconds)
    if depth <= 0:
        store_vector(contact.anchor, moved)
        return depth
    slip = subtract(moved, load_vector(contact.anchor))
    slip = add_scaled(slip, normal, -dot(slip, normal))
    held = min(contact.friction * depth / (length(slip) + 1e-30), 1.0)
    store_vector(contact.anchor, add_scaled(moved, slip, -held))
    push = scaled(add_scaled(scaled(normal, depth), slip, -held), contact.mass)
    share_out(places, lightness, contact, contact.count, push)
    return depth


@inline
def _solve_pin(
    jellies: SoftState, pin: Record, before: Floats, step: float, share: float, stride: float
) -> None:
    probe, start, end = jellies.probes[pin.probe], load_vector(pin.start), load_vector(pin.end)
    place, lightness = blend(jellies.positions, probe, 4), lightness_of(jellies.lightness, probe, 4)
    miss = subtract(lerp(start, end, share), place)
    if pin.pace:
        damping = 2 * _PIN_DAMPING / (pin.pace * step)
        miss = add_scaled(
            miss, add_scaled(subtract(blend(before, probe, 4), place), subtract(end, start), stride), damping
        )
        lightness = (1 + damping) * lightness + 1 / (pin.mass * (pin.pace * step) ** 2)
    share_out(jellies.positions, jellies.lightness, probe, 4, scaled(miss, 1 / lightness))


@kernel
def relax(jellies: SoftState, seconds: float, clock: float) -> int:
    """Damp and pulse. Returns a body whose numbers have run away, or -1."""
    for number in range(len(jellies.bodies)):
        body = jellies.bodies[number]
        if body.is_asleep:
            continue
        for index in range(*span(body.pieces)):
            _settle(jellies, jellies.pieces[index], exp(-body.settling * seconds))
            if not isfinite(length(load_vector(jellies.pieces[index].spin))):
                return number
        for index in range(*span(body.cells)):
            cell, form = jellies.cells[index], jellies.forms[index]
            if form.pulse:
                contract(cell, form, load_vector(body.axis), form.pulse * beat(body.rate * clock))
    return -1


@inline
def _settle(jellies: SoftState, piece: Record, kept: float) -> None:
    """Only what differs from the best rigid motion is damped, so that throws and spins last."""
    places, velocities = jellies.positions, jellies.velocities
    mass, centre, drift = 0.0, ZERO, ZERO
    for node in range(*span(piece.nodes)):
        heft = jellies.nodes[node].heft
        mass += heft
        centre, drift = (
            add_scaled(centre, load_row(places, node), heft),
            add_scaled(drift, load_row(velocities, node), heft),
        )
    centre, drift = scaled(centre, 1 / mass), scaled(drift, 1 / mass)
    momentum, x, y, z = ZERO, ZERO, ZERO, ZERO
    for node in range(*span(piece.nodes)):
        arm = subtract(load_row(places, node), centre)
        moment = scaled(arm, jellies.nodes[node].heft)
        momentum = add(momentum, cross(moment, load_row(velocities, node)))
        x, y, z = (
            add_scaled(x, arm, -moment[0]),
            add_scaled(y, arm, -moment[1]),
            add_scaled(z, arm, -moment[2]),
        )
    trace = -(1 + 1e-9) * (x[0] + y[1] + z[2])  # A straight chain has no inertia about itself.
    inertia = add(x, (trace, 0.0, 0.0)), add(y, (0.0, trace, 0.0)), add(z, (0.0, 0.0, trace))
    adjugate = cofactors(inertia)
    spin = scaled(weighted_sum(adjugate, momentum), 1 / dot(inertia[0], adjugate[0]))
    store_vector(piece.centre, centre)
    store_vector(piece.spin, spin)
    for node in range(*span(piece.nodes)):
        rigid: Vector = add(drift, cross(spin, subtract(load_row(places, node), centre)))
        store_row(velocities, node, lerp(rigid, load_row(velocities, node), kept))

"""Small steps of one pass each (Macklin and others 2019), between two searches for contacts."""

from math import exp, isfinite

from ...geometry.vectors import (
    ZERO,
    Vector,
    along,
    between,
    cross,
    dot,
    length,
    minus,
    mixed,
    plus,
    put,
    row,
    scaled,
    store,
    vector,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inner, kernel
from .neo_hookean import cofactors, contract, dent, solve_cell
from .state import Jellies, blend, lightness_of, share_out, span
from .water import beat

_MOST_PASSES = 4
_PIN_DAMPING = 0.4  # of critical


@kernel
def run(jellies: Jellies, contacts: Records, pins: Records, scratch: Floats, step: float, count: int) -> None:
    places, velocities, before = jellies.places, jellies.velocities, scratch[0]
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
                store(velocities, node, scaled(minus(row(places, node), row(before, node)), 1 / step))


@inner
def _move(jellies: Jellies, body: Record, before: Floats, ahead: Floats, step: float) -> None:
    """Kelvin-Voigt damping comes free: the cells are solved where the nodes are heading, less any spin."""
    places, velocities, viscosity = jellies.places, jellies.velocities, body.viscosity
    for index in range(*span(body.cells)) if body.yields_at else range(0, 0):
        dent(places, jellies.cells[index], jellies.forms[index], body.yields_at, body.keeps_volume > 0)
    for index in range(*span(body.pieces)):
        piece = jellies.pieces[index]
        spin, centre = vector(piece.spin), vector(piece.centre)
        for node in range(*span(piece.nodes)):
            place, velocity = row(places, node), along(row(velocities, node), row(jellies.pulls, node), step)
            store(before, node, place)
            store(velocities, node, velocity)
            straining = minus(velocity, cross(spin, minus(place, centre)))
            heading = along(along(place, velocity, step), straining, viscosity)
            store(places, node, heading)
            store(ahead, node, heading)
    per_squared_step, share = 1 / (step * (step + viscosity)), step / (step + viscosity)
    for index in range(*span(body.cells)):
        solve_cell(places, jellies.lightness, jellies.cells[index], per_squared_step)
    for node in range(*span(body.nodes)):
        coasted = along(row(before, node), row(velocities, node), step)
        store(places, node, along(coasted, minus(row(places, node), row(ahead, node)), share))


@inner
def _solve_link(places: Floats, lightness: Floats, link: Record, step: float) -> None:
    run = blend(places, link, 5)
    now = length(run) + 1e-30
    push = (link.length - now) / (lightness_of(lightness, link, 5) + link.give / step**2)
    share_out(places, lightness, link, 5, scaled(run, push / now))


@inner
def _solve_contact(places: Floats, lightness: Floats, contact: Record, seconds: float) -> float:
    """Returns how deep it was."""
    normal = vector(contact.normal)
    moved = minus(blend(places, contact, contact.count), vector(contact.start))
    moved = along(moved, vector(contact.velocity), -seconds)
    depth = -dot(moved, normal) - max(contact.gap, -contact.parting * seconds)
    if depth <= 0:
        put(contact.anchor, moved)
        return depth
    slip = minus(moved, vector(contact.anchor))
    slip = along(slip, normal, -dot(slip, normal))
    held = min(contact.friction * depth / (length(slip) + 1e-30), 1.0)
    put(contact.anchor, along(moved, slip, -held))
    push = scaled(along(scaled(normal, depth), slip, -held), contact.mass)
    share_out(places, lightness, contact, contact.count, push)
    return depth


@inner
def _solve_pin(
    jellies: Jellies, pin: Record, before: Floats, step: float, share: float, stride: float
) -> None:
    probe, start, end = jellies.probes[pin.probe], vector(pin.start), vector(pin.end)
    place, lightness = blend(jellies.places, probe, 4), lightness_of(jellies.lightness, probe, 4)
    miss = minus(between(start, end, share), place)
    if pin.pace:
        damping = 2 * _PIN_DAMPING / (pin.pace * step)
        miss = along(miss, along(minus(blend(before, probe, 4), place), minus(end, start), stride), damping)
        lightness = (1 + damping) * lightness + 1 / (pin.mass * (pin.pace * step) ** 2)
    share_out(jellies.places, jellies.lightness, probe, 4, scaled(miss, 1 / lightness))


@kernel
def relax(jellies: Jellies, seconds: float, clock: float) -> int:
    """Damp and pulse. Returns a body whose numbers have run away, or -1."""
    for number in range(len(jellies.bodies)):
        body = jellies.bodies[number]
        if body.is_asleep:
            continue
        for index in range(*span(body.pieces)):
            _settle(jellies, jellies.pieces[index], exp(-body.settling * seconds))
            if not isfinite(length(vector(jellies.pieces[index].spin))):
                return number
        for index in range(*span(body.cells)):
            cell, form = jellies.cells[index], jellies.forms[index]
            if form.pulse:
                contract(cell, form, vector(body.axis), form.pulse * beat(body.rate * clock))
    return -1


@inner
def _settle(jellies: Jellies, piece: Record, kept: float) -> None:
    """Only what differs from the best rigid motion is damped, so that throws and spins last."""
    places, velocities = jellies.places, jellies.velocities
    mass, centre, drift = 0.0, ZERO, ZERO
    for node in range(*span(piece.nodes)):
        heft = jellies.nodes[node].heft
        mass += heft
        centre, drift = along(centre, row(places, node), heft), along(drift, row(velocities, node), heft)
    centre, drift = scaled(centre, 1 / mass), scaled(drift, 1 / mass)
    momentum, x, y, z = ZERO, ZERO, ZERO, ZERO
    for node in range(*span(piece.nodes)):
        arm = minus(row(places, node), centre)
        moment = scaled(arm, jellies.nodes[node].heft)
        momentum = plus(momentum, cross(moment, row(velocities, node)))
        x, y, z = along(x, arm, -moment[0]), along(y, arm, -moment[1]), along(z, arm, -moment[2])
    trace = -(1 + 1e-9) * (x[0] + y[1] + z[2])  # A straight chain has no inertia about itself.
    inertia = plus(x, (trace, 0.0, 0.0)), plus(y, (0.0, trace, 0.0)), plus(z, (0.0, 0.0, trace))
    adjugate = cofactors(inertia)
    spin = scaled(mixed(adjugate, momentum), 1 / dot(inertia[0], adjugate[0]))
    put(piece.centre, centre)
    put(piece.spin, spin)
    for node in range(*span(piece.nodes)):
        rigid: Vector = plus(drift, cross(spin, minus(row(places, node), centre)))
        store(velocities, node, between(rigid, row(velocities, node), kept))

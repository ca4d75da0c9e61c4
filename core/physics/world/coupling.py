"""Stepping soft bodies within the rigid solver's steps, so that each kind pushes the other.

In each interval, of one rigid step or a few, the soft solver goes first. It has every rigid body as a proxy:
four nodes with the body's mass and inertia. The mean forces on the proxies then act on the real bodies,
so momentum is kept. An articulation is the proxies of one ragdoll or prop.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from ...geometry.rotation_arrays import to_matrices
from ...runtime.arrays import Floats, Records
from ..rigid.convex_hulls import bounding_radius
from ..rigid.simulation import RigidSimulation
from ..soft.hands import Hand
from ..soft.proxies import PROXY_NODES, TETRAHEDRON, Articulation, Proxy, ProxyArrays
from ..soft.simulation import MIN_SEARCH_RATE, SoftSimulation
from ..soft.state import Contact, HandSphere
from . import loading

_MAX_TRAVEL = 0.5  # cells that a rigid body near a soft one may go, in an interval of more than one step
_MIN_SPREAD = 1e-3  # of a body's greatest
_ROUNDING = 1e-6


class Coupling:
    """The link between two simulations. Once it is made, advancing the rigid one advances both."""

    def __init__(self, rigid: RigidSimulation, soft: SoftSimulation) -> None:
        """The soft simulation must have room for a proxy of each rigid body."""
        self.hands: Sequence[Hand | None] = ()  # as they will be at the end of the next frame
        self._rigid, self._soft = rigid, soft
        self._is_tied = np.zeros(len(rigid.actors), bool)
        self._steps = self._steps_left = 0  # of this interval
        self._has_forces = False
        self._view_model()
        self._tie_pins()
        rigid.external_wrenches = self._wrenches_for_step

    def _view_model(self) -> None:
        """Describe the proxies, and take views of MuJoCo's arrays, which are new after each compilation."""
        rigid = self._rigid
        model, data, models = rigid.model, rigid.data, rigid.models
        ids = models["mujoco_id"]
        self._model, self._ids = model, ids.copy()
        self._wrenches = np.zeros_like(data.xfrc_applied)
        self._state = loading.MujocoState(
            model.body_mass,
            data.xipos,
            data.ximat,
            data.subtree_com,
            model.body_rootid,
            data.qvel,
            data.qacc_smooth,
        )
        proxies = np.zeros(len(models), Proxy.dtype)
        proxies["first_node"] = self._soft.node_count + PROXY_NODES * np.arange(len(models))
        proxies["articulation"] = models["actor"]
        proxies["last_dof"] = model.body_dofadr[ids] + model.body_dofnum[ids] - 1
        inertias = model.body_inertia[ids] / model.body_mass[ids, None]
        spreads = np.sqrt(np.maximum(inertias.sum(axis=1, keepdims=True) / 2 - inertias, 0))
        proxies["spread"] = np.maximum(spreads, _MIN_SPREAD * spreads.max(axis=1, keepdims=True))
        proxies["is_compound"] = list(map(bool, rigid.rigid_model.carried))
        proxies["friction"] = models["friction"]

        corners, edges, faces = rigid.rigid_model.joined_cores()
        for name in ("corner", "edge", "face"):
            proxies[f"{name}s"] = np.column_stack([models[f"first_{name}"], models[f"end_{name}"]])
        proxies["radius"] = corners[models["first_corner"], 3]
        for proxy, centre, axes in zip(
            proxies, model.body_ipos[ids], to_matrices(model.body_iquat[ids]), strict=True
        ):
            own_corners, own_faces = corners[slice(*proxy["corners"])], faces[slice(*proxy["faces"])]
            own_corners[:, :3] = (own_corners[:, :3] - centre) @ axes
            own_faces[:, 3] -= own_faces[:, :3] @ centre
            own_faces[:, :3] = own_faces[:, :3] @ axes
            proxy["bounding_radius"] = bounding_radius(own_corners, np.zeros(3))

        firsts = rigid.rigid_model.firsts
        articulations = np.zeros(len(firsts) - 1, Articulation.dtype)
        articulations["proxies"] = np.column_stack([firsts[:-1], firsts[1:]])
        articulations["dofs"][:, 0] = np.minimum.reduceat(models["dof_address"], firsts[:-1])
        articulations["dofs"][:, 1] = np.maximum.reduceat(proxies["last_dof"], firsts[:-1]) + 1
        articulations["is_tied"] = self._is_tied
        self._soft.rigid = ProxyArrays.none()._replace(
            proxies=proxies,
            articulations=articulations,
            spheres=np.zeros(len(models), HandSphere.dtype),
            corners=corners,
            edges=edges,
            faces=faces,
            dof_scratch=np.zeros(model.nv),
            cdof=data.cdof,
            qLD=data.qLD,
            qLDiagInv=data.qLDiagInv,
            M_rowadr=model.M_rowadr,
            M_rownnz=model.M_rownnz,
            M_colind=model.M_colind,
        )

    def _tie_pins(self) -> None:
        """Have each pin whose nearest pinned vertex is tied to a prop or a bone follow that one's proxy."""
        rigid, soft = self._rigid, self._soft
        first_pin = 0
        for model in soft.discretizations:
            pins = soft.pins[first_pin : first_pin + len(model.pins)]
            first_pin += len(pins)
            if not (model.jelly.ties and len(pins)):
                continue
            carriers = np.full(len(model.jelly.positions), -1)  # by vertex, a rigid body
            for tie in model.jelly.ties:
                ragdoll = rigid.rigid_model.actors[tie.actor].ragdoll
                link = tie.link
                while link > 0 and link not in ragdoll.body_links:
                    link = ragdoll.parents[link]
                body = ragdoll.body_links.index(link) if link in ragdoll.body_links else 0
                carriers[tie.vertices] = rigid.rigid_model.firsts[tie.actor] + body
                self._is_tied[tie.actor] = True
            pinned = np.flatnonzero(model.jelly.weights_of("Pin"))
            points = soft.arrays.probes["position"][pins["probe"]]
            bodies = carriers[pinned[KDTree(model.jelly.start_positions[pinned]).query(points)[1]]]
            is_tied = bodies >= 0
            proxies = soft.rigid.proxies[bodies[is_tied]]
            ids = rigid.models["mujoco_id"][bodies[is_tied]]
            offsets = points[is_tied] - rigid.data.xipos[ids]
            local = np.einsum("pi,pij->pj", offsets, rigid.data.ximat[ids].reshape(-1, 3, 3))
            pins["carrier"][is_tied] = proxies["first_node"]
            pins["carrier_weights"][is_tied] = (1 + local / proxies["spread"] @ np.transpose(TETRAHEDRON)) / 4
        soft.rigid.articulations["is_tied"] = self._is_tied

    def _wrenches_for_step(self, contacts: Records) -> Floats | None:
        """Return the soft bodies' forces and torques in this rigid step, or None if there are none.

        At the start of an interval, the soft bodies are first advanced to its end.
        """
        if self._model is not self._rigid.model:
            wrenches = self._wrenches[self._ids]
            self._view_model()
            self._wrenches[self._ids] = wrenches
        if not self._steps_left:
            self._run_interval(contacts)
        self._steps_left -= 1
        if self._has_forces and not self._steps_left:
            rigid, soft = self._rigid, self._soft
            loading.correct_drift(soft.arrays, soft.rigid, rigid.bodies, rigid.arrays.qpos, self._steps)
        return self._wrenches if self._has_forces else None

    def _run_interval(self, contacts: Records) -> None:
        """Advance the soft bodies through as many rigid steps as one collision search can cover."""
        rigid, soft = self._rigid, self._soft
        clock = rigid.clock[0]
        dt, fraction = float(clock["dt"]), float(clock["frame_fraction"])
        steps = round(clock["frame_dt"] / dt)
        step = round(fraction * steps)
        if not step:
            soft.begin_frame(self.hands)
        horizon = max(dt, 1 / MIN_SEARCH_RATE)
        speed = loading.load_proxies(soft.arrays, soft.rigid, rigid.bodies, self._state, horizon)
        longest = min(horizon, _MAX_TRAVEL * soft.min_cell_size / (speed + 1e-30))
        self._steps = self._steps_left = min(max(int(longest / dt + _ROUNDING), 1), steps - step)
        if len(soft.rigid.contacts) < len(contacts):
            soft.rigid = soft.rigid._replace(contacts=np.zeros(2 * len(contacts), Contact.dtype))
        loading.load_contacts(soft.arrays, soft.rigid, contacts, dt)
        soft.advance(fraction, (step + self._steps_left) / steps, speed)
        self._has_forces = loading.unload_wrenches(
            soft.arrays, soft.rigid, rigid.bodies, rigid.actors, float(clock["time"]), self._wrenches
        )
        if step + self._steps_left == steps:
            soft.end_frame()

"""The compiled loop: a block of runs, played round by round."""

import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..base.fusing import fused, fuses
from ..base.indexing import pick
from ..base.staging import staged
from ..base.status import Status
from . import tally
from .agent import AbstractProfile
from .chance import Chance, Words, below, draw, fraction, threefry
from .independent import Independent
from .lanes import call, either, flat_index, spread
from .stage import Category, Round, Stage

_BEFORE_PLAY = -1  # The round whose random numbers go to `init`.
_FUSED_LEAPS = 4  # Between these a run's state mostly stays in a GPU's registers.


class Job(NamedTuple):
    """All that the loop reads. Batch axes lead here, and come last inside the loop."""

    profile: Any
    stage: Any
    seed: Any
    run: Any
    ends: Any
    """`[point]`: how many rounds have been played at each point of the trajectory."""
    burn_in: Any


class Progress(NamedTuple):
    """What is carried from round to round."""

    state: Any
    valid: Any
    """Whether every action so far was drawn from a distribution."""
    counts: Any
    """`[cell, run]`, since the start of the span."""
    totals: Any
    """The tally of the measures, since the start of the span."""
    latest: Any
    """The measures of the last round played."""


def _compiled(function: Any) -> Any:
    """Compile a step of the simulator even while players on the host have `jit` turned off."""
    jitted = jax.jit(function, inline=True)

    def run(*arguments: Any) -> Any:
        with jax.disable_jit(False):
            return jitted(*arguments)

    return run


_add = _compiled(tally.add)


@_compiled
def _executed(intended: Array, noise: Array | None, chance: Chance) -> Array:
    """Draw an action, and with probability `noise` replace it by one of the others."""
    actions, (high, low) = len(intended), chance.words
    action = draw(intended, fraction(high, low))
    if noise is None or actions == 1:
        return action
    shift = 1 if actions == 2 else 1 + below(chance.branch(0).words[0], actions - 1)
    other = jnp.where(action + shift < actions, action + shift, action + shift - actions)
    return jnp.where(fraction(low, high) < noise.astype(np.float32), other, action)


@_compiled
def _is_distribution(p: Array) -> Array:
    if len(p) > 16:
        return (p >= 0).all(0) & (abs(p.sum(0) - 1) < 1e-4)
    signs = functools.reduce(jnp.logical_and, [x >= 0 for x in p])
    return signs & (abs(functools.reduce(jnp.add, list(p)) - 1) < 1e-4)


def _intentions(profile: AbstractProfile, stage: Stage, state: Any) -> tuple[Array, ...]:
    intended = tuple(call(profile, "act", stage, state))
    shapes = [p.shape[:-1] if isinstance(p, jax.Array) else type(p) for p in intended]
    if shapes != [(n,) for n in stage.actions]:
        raise ValueError(
            f"act must give each player an array with one probability per action, here "
            f"{stage.actions}, but the shapes were {shapes}."
        )
    return tuple(p.astype(stage.dtype) for p in intended)


def _like(new: Any, old: Any) -> Any:
    """Give the state after a round the types of the state before it."""
    before, after = (jax.tree.map(lambda x: x.shape[:-1], state) for state in (old, new))
    if jax.tree.structure(old) != jax.tree.structure(new) or before != after:
        raise ValueError(
            f"observe must keep the shapes of the state from init, {before}, but gave {after}."
        )

    def cast(x: Array, y: Array) -> Array:
        if x.dtype == y.dtype:
            return x
        if jnp.issubdtype(x.dtype, jnp.floating) != jnp.issubdtype(y.dtype, jnp.floating):
            raise ValueError(
                f"observe turned a {y.dtype} of the state into a {x.dtype}. Start it in init with "
                "the type that it will keep, such as 0.0 rather than 0."
            )
        return x.astype(y.dtype)

    return jax.tree.map(cast, new, old)


def _round(job: Job, run: Words, noisy: bool, state: Any, t: Array) -> tuple[Any, Any, Array, Any]:
    """Play round `t`. Return the new state, whether it was valid, its cell and its measures."""
    profile, stage, runs = job.profile, job.stage, len(run[0])
    chance = Chance(run, t[None])
    intended = _intentions(profile, stage, state)
    actions = tuple(
        _executed(p, stage.noise if noisy else None, chance.branch(1).branch(player))
        for player, p in enumerate(intended)
    )
    actions = tuple(map(staged, spread(actions, runs)))
    cell = flat_index(actions, stage.actions)
    rewards = tuple(pick(u.reshape(-1, u.shape[-1]), cell) for u in stage.payoffs)
    played = Round(t[None], actions, rewards, intended)
    after = spread(
        _like(call(profile, "observe", stage, state, played, chance.branch(0)), state), runs
    )
    measures = spread(call(profile, "measure", stage, state, played, after), runs)
    return after, functools.reduce(jnp.logical_and, map(_is_distribution, intended)), cell, measures


def _stretch(noisy: bool, per_pass: int, operands: tuple[Job, Words, Progress, Array]) -> Progress:
    """Play the rounds from a start up to a stop. Runs that leap each keep their own time.

    They make `per_pass` leaps in each pass of the loop.
    """
    job, run, progress, bounds = operands
    profile, stage, (start, stop) = job.profile, job.stage, bounds[:, 0]

    def step(t: Any, so_far: Progress) -> Progress:
        state, valid, cell, measures = _round(job, run, noisy, so_far.state, jnp.int32(t))
        counts = _add(so_far.counts, Category(cell, len(so_far.counts)))
        totals = _add(so_far.totals, measures)
        return Progress(state, so_far.valid & valid, counts, totals, measures)

    if not isinstance(profile, Independent) or profile.leaps is None:
        return lax.fori_loop(start, stop, step, progress)

    def leaps(both: tuple[Progress, Array]) -> tuple[Progress, Array]:
        so_far, t = both
        for _ in range(per_pass):
            chance = Chance(run, t).branch(0)
            state, rounds, counts, measures = profile.leap(stage, so_far.state, stop - t, chance)
            totals = tally.add(so_far.totals, measures, rounds)
            latest = either(rounds > 0, measures, so_far.latest)
            so_far = Progress(state, so_far.valid, so_far.counts + counts, totals, latest)
            t += rounds
        return so_far, t

    both = progress, jnp.full(len(run[0]), start)
    return lax.while_loop(lambda both: both[1].min() < stop, leaps, both)[0]


def _earned(stage: Stage, outcomes: Array, measures: dict[str, Any]) -> Array:
    """Return the mean payoffs, `[player, run]`."""
    if "payoffs" in measures:
        return measures.pop("payoffs")
    return jnp.stack([(u.reshape(-1, u.shape[-1]) * outcomes).sum(0) for u in stage.payoffs])


def play(job: Job, noisy: bool, record: bool) -> dict[str, Any]:
    """Play a block of runs to the end, and return the fields of `Simulation` that are per run."""
    profile, stage, dtype = job.profile, job.stage, job.stage.dtype
    run = threefry((job.seed[0], job.seed[1]), (job.run, np.uint32(0)))
    runs = max(x.shape[-1] for x in jax.tree.leaves(job))
    run, cells = spread(run, runs), math.prod(stage.actions)
    ends, burn_in = job.ends[:, 0], job.burn_in[0]

    state = call(profile, "init", stage, Chance(run, jnp.full(1, _BEFORE_PLAY, np.int32)).branch(0))
    state = jax.tree.map(lambda x: x.astype(x.dtype) if x.weak_type else x, spread(state, runs))
    one_round = functools.partial(_round, job, run, noisy)
    shapes = (one_round if profile.on_host else functools.partial(jax.eval_shape, one_round))(
        state, jnp.int32(0)
    )[-1]
    nothing = jnp.zeros((cells, runs), np.int32), tally.empty(shapes, runs, dtype)

    def stretch(progress: Progress, bounds: Array) -> Progress:
        kernel = functools.partial(_stretch, noisy, _FUSED_LEAPS if fuses(runs) else 1)
        operands = job, run, progress, bounds[:, None]
        return kernel(operands) if profile.on_host else spread(fused(kernel, operands), runs)

    def summary(tallies: Any, rounds: Array) -> dict[str, Any]:
        outcomes, measures = tally.means(tallies, rounds, dtype)
        payoffs = _earned(stage, outcomes, measures)
        outcomes = outcomes.reshape(*stage.actions, runs)
        return {"payoffs": payoffs, "outcomes": outcomes, "measures": measures}

    def window(carry: tuple[Progress, Any], bounds: Array) -> tuple[Any, Any]:
        """Play from one point to the next, in two spans: before the burn-in ends, and after."""

        def span(half: Any, carry: tuple[Progress, Any, Any]) -> tuple[Progress, Any, Any]:
            progress, kept, recent = carry
            progress = progress._replace(counts=nothing[0], totals=nothing[1])
            progress = stretch(progress, lax.dynamic_slice_in_dim(bounds, half, 2))
            new = progress.counts, progress.totals
            return progress, tally.merge(kept, new, half == 1), tally.merge(recent, new)

        progress, kept, recent = lax.fori_loop(0, 2, span, (*carry, nothing))
        point = summary(recent, bounds[2] - bounds[0]) | {"values": tally.values(progress.latest)}
        return (progress, kept), point if record else None

    latest = jax.tree.map(lambda x: jnp.zeros(x.shape, x.dtype), shapes)
    start = Progress(state, jnp.ones(runs, bool), *nothing, latest)
    starts = jnp.concatenate([jnp.zeros(1, np.int32), ends[:-1]])
    bounds = jnp.stack([starts, jnp.clip(burn_in, starts, ends), ends], 1)
    (last, kept), trajectory = lax.scan(window, (start, nothing), bounds)

    valid = last.valid & (stage.noise >= 0) & (stage.noise <= 1)
    for u in stage.payoffs:
        valid &= jnp.isfinite(u).reshape(-1, u.shape[-1]).all(0)
    status = call(profile, "status", stage, last.state).astype(np.int8)
    status = jnp.where(valid | (status != 0), status, int(Status.INVALID))

    def spoiled(x: Array) -> Array:
        ok = (status == 0).reshape((1,) * (x.ndim - 1) + (runs,))
        return jnp.where(
            ok, x, jnp.nan if jnp.issubdtype(x.dtype, jnp.floating) else x.dtype.type(0)
        )

    results = summary(kept, ends[-1] - burn_in) | {
        "counts": kept[0].reshape(*stage.actions, runs),
        "final": tally.values(last.latest),
        "trajectory": trajectory,
    }
    return jax.tree.map(spoiled, results) | {"status": status}

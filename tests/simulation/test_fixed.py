"""Fixed policies, against the exact epoch, and what the loop adds up."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import mlps_jax as mj

PD = "prisoners-dilemma"


@pytest.mark.parametrize(
    ("game", "policies", "noise"),
    [
        ("rg57", ["extortion", "TF2T"], [0.0, 0.05, 1.0]),
        ("rock-paper-scissors", ["imitate(shift=1)", "mixed(0.7, 0.3, 0)"], 0.2),
        ("public-goods", ["TFT", "GTFT", "random(0.9)"], 0.02),
    ],
)
def test_play_matches_the_exact_epoch_within_sampling_error(game, policies, noise):
    game, runs = mj.Game.named(game), 4000
    result = mj.simulate(game, *policies, noise=noise, rounds=12, burn_in=0, runs=runs)
    exact = mj.outcome_frequencies(policies, game.actions, 12, noise)
    exact = exact.reshape(np.shape(noise) + game.actions)
    axis, cells = np.ndim(noise), tuple(range(-game.players, 0))
    earned = np.stack([(exact * u).sum(cells) for u in game.payoffs], -1)
    for samples, truth in (result.outcomes, exact), (result.payoffs, earned):
        samples = np.asarray(samples)
        assert (abs(samples.mean(axis) - truth) <= 4.5 * samples.std(axis) / runs**0.5 + 1e-9).all()


@pytest.mark.parametrize("noise", [0.0, 1e-30], ids=["leaping", "stepping"])
def test_burn_in_and_trajectory_cut_at_the_right_rounds(noise):
    # Against ALLD, TF2T is the sucker in rounds 0 and 1 only.
    result = mj.simulate(PD, "TF2T", "ALLD", rounds=50, burn_in=1, points=3, runs=2, noise=noise)
    assert result.counts[0].tolist() == [[0, 1], [0, 48]]
    assert result.trajectory.rounds.tolist() == [16, 33, 50]
    np.testing.assert_allclose(result.trajectory.payoffs[0], [[14 / 16, 24 / 16], [1, 1], [1, 1]])
    assert result.policies == (None, None)
    halved = mj.simulate(PD, "TF2T", "ALLD", rounds=51, points=3, runs=2, noise=noise)
    assert halved.counts[0].tolist() == [[0, 0], [0, 26]]


def test_totals_stay_exact_beyond_the_whole_numbers_of_float32():
    game = mj.Game(*(jnp.asarray(u / 10, np.float32) for u in mj.Game.named(PD).payoffs))
    rounds = 2**25 + 3
    result = mj.simulate(game, "TFT", "STFT", rounds=rounds, runs=1, burn_in=0)
    assert result.counts.tolist() == [[[0, 2**24 + 2], [2**24 + 1, 0]]]
    assert result.payoffs.dtype == np.float32 and np.isnan(result.interval).all()
    np.testing.assert_allclose(result.payoffs, 0.25, rtol=3e-7)


def test_tiny_noise_is_neither_dropped_nor_rounded_up():
    # A float32 uniform is 0 once in 2²³ draws, which would make 12 slips at any tiny rate.
    game = mj.Game(*(jnp.asarray(u, np.float32) for u in mj.Game.named(PD).payoffs))
    result = mj.simulate(game, "ALLC", noise=[1e-12, 3e-7], rounds=2e5, runs=256, burn_in=0)
    slips = 256 * 200_000 - np.asarray(result.counts)[..., 0, 0].sum(-1)
    assert slips[0] == 0 and 12 <= slips[1] <= 53  # Poisson, with a mean of 30.7.


def test_intervals_cover_the_truth_at_their_level():
    keys = jax.random.split(jax.random.key(1), 2000)
    result = mj.simulate(PD, "random", rounds=40, runs=5, key=keys, confidence=0.9)
    low, high = np.asarray(result.interval)[:, 0].T
    assert abs(((low < 2.25) & (high > 2.25)).mean() - 0.9) < 0.025


@pytest.mark.parametrize(
    ("players", "options", "cause"),
    [
        (["TFT"], {"rounds": 0}, "rounds must be at least 1"),
        (["TFT"], {"rounds": 2**31}, "at most 2,147,483,647 rounds"),
        (["TFT"], {"rounds": 10, "burn_in": 10}, "less than the 10 rounds"),
        (["TFT"], {"burn_in": 0.5}, "in rounds"),
        (["TFT"], {"noise": 1.5}, "between 0 and 1"),
        (["TFT"], {"confidence": 95}, "such as 0.95"),
        (["TFT"], {"key": "x"}, "JAX key"),
        (["TFT"], {"runs": 2e9}, "GiB"),
        (["TFT"] * 3, {}, "one each, not 3"),
        ([["TFT", "ALLD"]], {}, "got a list"),
        ([mj.Explorer(epsilon=[0.1, 0.2])], {"noise": [0, 0.1, 0.2]}, "do not broadcast"),
    ],
)
def test_bad_input_names_its_cause(players, options, cause):
    with pytest.raises(ValueError, match=cause):
        mj.simulate(PD, *players, **options)

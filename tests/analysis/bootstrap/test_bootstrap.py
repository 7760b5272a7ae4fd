import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from helpers import get_specific_caveats
from scipy import stats
from scipy_reference import OBSERVATION_SCHEMES, generate_losses

import akaike
from akaike.analysis.bootstrap.analysis import BootstrapAnalysis
from akaike.distributions.families.registry import get_families
from akaike.fitting.univariate.fit import fit_family
from akaike.fitting.univariate.resamples import draw_resamples

LOSSES = stats.lognorm(0.7, scale=1000).rvs(300, random_state=4)


def assert_refits_match_single_fits(result):
    (bootstrap,) = (analysis for analysis in result.analyses if isinstance(analysis, BootstrapAnalysis))
    (resamples,) = draw_resamples(
        result.leader.fit.likelihood_data, bootstrap.options.bootstrap, bootstrap.options.seed
    )
    families = get_families(resamples.observations.kind)
    for index, scores in enumerate(bootstrap.replicates.scores):
        single_fits = [fit_family(families[model.name], resamples.extract_sample(index)) for model in result.models]
        assert scores == pytest.approx([2 * fit.k - 2 * fit.loglik for fit in single_fits], abs=2e-3)


@pytest.mark.parametrize("scheme", OBSERVATION_SCHEMES)
def test_batched_severity_refits_match_single_fits(scheme):
    assert_refits_match_single_fits(akaike.fit_severity(**generate_losses(scheme, seed=1, n=400), bootstrap=6))


def test_batched_frequency_refits_match_single_fits():
    rng = np.random.default_rng(2)
    exposure = rng.uniform(0.1, 2, 500)
    assert_refits_match_single_fits(
        akaike.fit_frequency(rng.negative_binomial(2, 2 / (2 + exposure)), exposure=exposure, bootstrap=30)
    )


def test_exponential_mean_interval_matches_scipy_bootstrap():
    record = akaike.fit_severity(LOSSES, families="exponential", bootstrap=4000).to_dict()["tail"][0]
    expected = stats.bootstrap([LOSSES], np.mean, method="percentile", random_state=0).confidence_interval
    # Each end has a Monte Carlo error of about 0.05 standard errors.
    assert record["interval"] == pytest.approx(expected, abs=0.2 * stats.sem(LOSSES))


def test_win_share_matches_scipy_refits():
    rng, losses, wins = np.random.default_rng(0), LOSSES[:40], 0
    for _ in range(600):
        sample = rng.choice(losses, len(losses))
        lognormal, gamma = (
            family.logpdf(sample, *family.fit(sample, floc=0)).sum() for family in (stats.lognorm, stats.gamma)
        )
        wins += lognormal > gamma
    models = akaike.fit_severity(losses, families="gamma,lognormal", bootstrap=2000).to_dict()["models"]
    win_shares = {model["name"]: model["bootstrap"]["win_share"] for model in models}
    assert win_shares["lognormal"] == pytest.approx(wins / 600, abs=0.07)  # three standard errors
    assert sum(win_shares.values()) == pytest.approx(1)


def test_boundary_refit_counts_as_win_for_simpler_model():
    models = akaike.fit_frequency(
        [0, 1, 2], count=[100, 300, 100], families="poisson,negative_binomial,zip", bootstrap=50
    ).to_dict()["models"]
    assert [(model["bootstrap"]["wins"], model["bootstrap"]["at_boundary"]) for model in models] == [
        (50, 0),
        (0, 50),
        (0, 50),
    ]


def test_failed_refits_are_counted_in_caveat():
    result = akaike.fit_severity([10, 20, 70], families="exponential,gamma", bootstrap=900)
    failed = result.to_dict()["models"][0]["bootstrap"]["failed"]
    assert failed == pytest.approx(900 / 9, abs=30)  # one resample in nine is a single value three times
    assert f"in {failed}" in get_specific_caveats(result)["failed-refits"]


def test_seeded_bootstrap_is_independent_of_thread_count(tmp_path):
    np.savetxt(file := tmp_path / "losses.csv", LOSSES, "%.2f", header="loss", comments="")

    def run_fit_command(thread_count, seed):
        command = [sys.executable, "-c", "from akaike.cli import main; main()", "fit", "severity", file, "--json"]
        command += ["--families", "gamma,weibull", "--bootstrap", "50", "--seed", seed]
        return subprocess.run(
            command, env=os.environ | {"OPENBLAS_NUM_THREADS": thread_count}, capture_output=True, check=True
        ).stdout.replace(b'"seed": 8', b'"seed": 7')

    assert run_fit_command("1", "7") == run_fit_command("4", "7") != run_fit_command("1", "8")


def test_keyboard_interrupt_aborts_bootstrap_without_output(akaike_command, monkeypatch, tmp_path):
    @contextmanager
    def interrupt_progress(label, step_count):
        def raise_interrupt(step_count):
            raise KeyboardInterrupt

        yield raise_interrupt

    monkeypatch.setattr("akaike.cli.claims.show_progress_bar", interrupt_progress)
    result = akaike_command("fit", "severity", "-", "--bootstrap", 100, "-o", "out", stdin="loss\n10\n25\n70\n")
    assert (result.exit_code, result.stdout, result.stderr.strip()) == (1, "", "Aborted!")
    assert not (tmp_path / "out").exists()

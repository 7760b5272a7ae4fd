"""Draws samples, fits each family, and measures the gap between fitted and expected log-likelihood."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from akaike.analysis.optimism.estimate import (
    MonteCarloEstimate,
    compute_controlled_mean,
    estimate_optimism,
    is_heavy_tailed,
)
from akaike.analysis.optimism.experiment import Experiment, SimulationDesign
from akaike.analysis.optimism.population import Population, build_population
from akaike.analysis.optimism.pseudo_true import PseudoTrueFit, build_central_sample, fit_pseudo_true
from akaike.analysis.optimism.results import FamilyOptimism, SelectedModelOptimism, Simulation
from akaike.arrays import FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.fitting.univariate.maximization import maximize_likelihood, stack_distributions
from akaike.fitting.univariate.simulated_samples import SimulatedBatch

_MAX_BATCH_DRAWS = 1 << 18
_MAX_BATCH_SIZE = 250
FIT_DTYPE = np.dtype([("loglik", float), ("expected_loglik", float), ("has_converged", bool), ("is_at_boundary", bool)])
"""One fit. `expected_loglik` is its expected log-likelihood on an independent sample of the same size."""


@dataclass(frozen=True, eq=False)
class ModelRun:
    """One model's results over all samples."""

    name: str
    k: int
    pseudo_true: PseudoTrueFit
    fits: np.ndarray
    controls: FloatArray
    """Control variates: the gap at the pseudo-true parameters, which has mean 0 and carries most of the variance."""

    @property
    def gaps(self) -> FloatArray:
        return np.asarray(self.fits["loglik"] - self.fits["expected_loglik"])


@np.errstate(all="ignore")
def simulate_optimism(
    experiment: Experiment, report_progress: Callable[[int], object] = lambda fit_count: None
) -> Simulation:
    """Run `experiment`. `report_progress` receives each batch's size; these total `repeats` for each family."""
    return summarize_runs(experiment.design, _run_families(experiment, build_population(experiment), report_progress))


def summarize_runs(design: SimulationDesign, runs: list[ModelRun]) -> Simulation:
    runs = list(map(_discard_noisy_controls, runs))
    wins = _select_best_families(runs)
    families = tuple(
        _summarize_run(run, float(is_selected.mean())) for run, is_selected in zip(runs, wins, strict=True)
    )
    return Simulation(design, families, _summarize_selection(runs, wins) if len(runs) > 1 else None)


def _run_families(
    experiment: Experiment, population: Population, report_progress: Callable[[int], object]
) -> list[ModelRun]:
    rng, n, summary = np.random.default_rng(experiment.seed), experiment.n, build_central_sample(population).summary
    pseudo_true_fits = {family: fit_pseudo_true(family, population) for family in experiment.families}
    batches: dict[type[DistributionFamily], list[tuple[np.ndarray, FloatArray]]] = {
        family: [] for family in pseudo_true_fits
    }
    batch_size = int(np.clip(_MAX_BATCH_DRAWS // n, 1, _MAX_BATCH_SIZE))
    for start in range(0, experiment.repeats, batch_size):
        samples = SimulatedBatch(population.draw_samples(rng, min(batch_size, experiment.repeats - start), n), summary)
        for family, pseudo_true in pseudo_true_fits.items():
            batches[family].append(
                (_fit_samples(family, samples, population), _compute_control_variates(pseudo_true, samples, population))
            )
            report_progress(samples.sample_count)
    runs = []
    for family, pseudo_true in pseudo_true_fits.items():
        fits, controls = map(np.concatenate, zip(*batches[family], strict=True))
        runs.append(ModelRun(family.name, len(family.get_parameter_names()), pseudo_true, fits, controls))
    return runs


def _discard_noisy_controls(run: ModelRun) -> ModelRun:
    """Where the truth's tail is too heavy for the model, the control adds more noise than it removes."""
    if np.isfinite(run.controls).all() and run.pseudo_true.trace != np.inf and not is_heavy_tailed(run.controls):
        return run
    return replace(run, controls=np.zeros(len(run.controls)))


def _fit_samples(family: type[DistributionFamily], samples: SimulatedBatch, population: Population) -> np.ndarray:
    """Return one record of `FIT_DTYPE` per sample."""
    maxima = maximize_likelihood(family.build_parameterization(samples.summary), samples)
    fits = np.empty(samples.sample_count, FIT_DTYPE)
    for index, maximum in maxima.items():
        fits[index] = maximum.loglik, np.nan, not maximum.failure_reason, maximum.is_at_boundary
    for distribution, indices in stack_distributions(maxima):
        expected = population.compute_expected_loglik(distribution)
        fits["expected_loglik"][indices] = np.where(np.isfinite(expected), samples.n * expected, -np.inf)
    return fits


def _compute_control_variates(
    pseudo_true: PseudoTrueFit, samples: SimulatedBatch, population: Population
) -> FloatArray:
    if not (distribution := pseudo_true.distribution):
        return np.zeros(samples.sample_count)
    logliks, _ = samples.likelihood.compute_logliks(distribution, np.arange(samples.sample_count))
    return np.asarray(logliks[:, 0] - samples.n * population.compute_expected_loglik(distribution))


def _select_best_families(runs: list[ModelRun]) -> np.ndarray:
    """Return a mask of shape (family, sample) of the lowest AIC. A tie goes to the first family."""
    scores = np.array([np.where(run.fits["has_converged"], run.k - run.fits["loglik"], np.inf) for run in runs])
    return np.asarray((scores.round(6).argmin(axis=0) == np.arange(len(runs))[:, None]) & np.isfinite(scores))


def _summarize_run(run: ModelRun, wins: float) -> FamilyOptimism:
    has_converged = run.fits["has_converged"]
    is_finite = has_converged & np.isfinite(run.gaps)
    return FamilyOptimism(
        name=run.name,
        k=run.k,
        optimism=estimate_optimism(run.gaps, run.controls, has_converged),
        finite_optimism=estimate_optimism(run.gaps, run.controls, is_finite),
        pseudo_true=run.pseudo_true,
        wins=wins,
        failed=int(np.sum(~has_converged)),
        boundary=int(np.sum(has_converged & run.fits["is_at_boundary"])),
        infinite=int(np.sum(has_converged & ~is_finite)),
    )


def _summarize_selection(runs: list[ModelRun], wins: np.ndarray) -> SelectedModelOptimism:
    """Estimate the selected model's optimism, and its excess over data-independent selection at the same rates."""
    has_selection = np.asarray(wins.any(axis=0))
    selected_runs = [
        (run, is_selected, is_selected.sum() / has_selection.sum())
        for run, is_selected in zip(runs, wins, strict=True)
        if is_selected.any()
    ]
    gaps, controls, baseline = np.zeros((3, len(has_selection)))
    for run, is_selected, selection_rate in selected_runs:
        family_optimism = estimate_optimism(run.gaps, run.controls, run.fits["has_converged"]).value
        gaps[is_selected] = run.gaps[is_selected]
        controls += selection_rate * run.controls
        # Computed per sample, so that the standard error includes the variance of both estimated factors.
        deviations = np.where(run.fits["has_converged"], run.gaps - family_optimism, 0) - run.controls
        baseline += (
            is_selected * family_optimism
            + selection_rate * deviations / run.fits["has_converged"].mean() * has_selection.mean()
        )
    optimism = estimate_optimism(gaps, controls, has_selection)
    extra = compute_controlled_mean(
        gaps, controls + baseline, has_selection & np.isfinite(baseline).all() & np.isfinite(optimism.value)
    )
    if len(selected_runs) == 1 and math.isfinite(extra.value):  # no selection, so only rounding error
        extra = MonteCarloEstimate(0.0, 0.0)
    return SelectedModelOptimism(
        float(sum(selection_rate * run.k for run, _, selection_rate in selected_runs)), optimism, extra
    )

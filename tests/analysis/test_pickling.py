"""Fit results can be sent to another process."""

import pickle
from contextlib import nullcontext

import pytest

from akaike.datasets.analysis_options import AnalysisOptions
from akaike.datasets.observations import build_frequency_observations, build_severity_observations
from akaike.distributions.families.registry import FAMILIES
from akaike.fitting.univariate.fit import fit_families
from akaike.pipeline.distributions import rank_families

LOSSES = [110, 125, 150, 180, 240, 310, 450, 800, 1900, 7000]
DATASETS = {
    "complete": build_severity_observations(LOSSES),
    "truncated": build_severity_observations(LOSSES, deductible=100),
    "grouped": build_severity_observations(
        lower=[100, 200, 400, 800], upper=[200, 400, 800, None], count=[50, 24, 13, 12]
    ),
    "counts": build_frequency_observations([0, 1, 2, 3, 7], count=[50, 20, 12, 6, 2]),
}


@pytest.mark.parametrize("dataset_name", DATASETS)
def test_unpickled_fits_compute_the_same_derived_results(dataset_name):
    observations = DATASETS[dataset_name]
    fits = fit_families(observations, [family.name for family in FAMILIES if family.kind == observations.kind])
    restored_fits = pickle.loads(pickle.dumps(fits)).fitted
    assert len(restored_fits) >= 5
    for fit, restored in zip(fits.fitted, restored_fits, strict=True):
        assert (restored.distribution, restored.trace) == (fit.distribution, fit.trace)


def test_unpickled_comparison_has_equal_analyses_despite_progress_callback():
    options = AnalysisOptions(bootstrap=5, progress=lambda label, total: nullcontext(lambda step_count: None))
    comparison = rank_families(DATASETS["complete"], "lognormal,burr", None, options)
    restored = pickle.loads(pickle.dumps(comparison))
    assert (restored.leader.risk, restored.caveats) == (comparison.leader.risk, comparison.caveats)
    for actual, expected in zip(restored.analyses, comparison.analyses, strict=True):
        assert actual.build_json_fields() == expected.build_json_fields()
        assert actual.build_model_json_fields(restored.leader) == expected.build_model_json_fields(comparison.leader)

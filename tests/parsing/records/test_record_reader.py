"""Footers, identifiers and bands in raw data. An exponential's scale is the sample mean."""

import json
import statistics

import numpy as np
import pytest
from helpers import read_error_message, read_single_comparison
from scipy import stats

import akaike
from akaike.parsing.options import FitOptions

EXPONENTIAL = FitOptions("severity", "exponential")
LOSSES = np.random.default_rng(5).lognormal(7, 1, 40).round(2).tolist()
MEAN, SD = statistics.mean(LOSSES), statistics.stdev(LOSSES)


def build_column(*values):
    return [["Loss"], *([value] for value in values)]


def assert_losses_are_fitted(source, losses):
    comparison = read_single_comparison(source, fitting=EXPONENTIAL)
    assert (comparison.n, comparison.leader.params["scale"]) == (len(losses), pytest.approx(statistics.mean(losses)))


@pytest.mark.parametrize(
    "footer",
    [
        [None, MEAN, SD],
        [None, round(MEAN)],
        [None, max(LOSSES)],
        [None, min(LOSSES), statistics.median(LOSSES), max(LOSSES)],
        [None, 40, round(MEAN, 2), sum(LOSSES)],
        [None, sum(LOSSES), None, statistics.pvariance(LOSSES), SD / MEAN],
        [None, stats.skew(LOSSES, bias=False), stats.kurtosis(LOSSES, bias=False)],
        [None, statistics.quantiles(LOSSES, n=20, method="inclusive")[-1]],
        [MEAN, SD],
        [sum(LOSSES), MEAN],
    ],
)
def test_unlabelled_statistics_are_skipped(footer):
    assert_losses_are_fitted(build_column(*LOSSES, *footer), LOSSES)
    assert_losses_are_fitted("Loss\n" + "".join(f"{value or ''}\n" for value in LOSSES + footer), LOSSES)


def test_statistics_mixed_with_other_values_are_rejected():
    message = read_error_message(build_column(*LOSSES, None, MEAN, 777.77), fitting=EXPONENTIAL)
    assert "cells A43 and A44" in message
    assert "may be a summary" in message


@pytest.mark.parametrize("seed", range(12))
def test_claims_after_blank_row_are_kept(seed):
    losses = np.random.default_rng(seed).lognormal(8, 1, 31 + seed).round(2 * (seed % 2)).tolist()
    assert_losses_are_fitted(build_column(*losses[:30], None, *losses[30:]), losses)


def test_claim_at_repeated_maximum_after_blank_row_is_kept():
    losses = [min(loss, 2500) for loss in LOSSES]
    assert_losses_are_fitted(build_column(*losses, None, 2500), [*losses, 2500])


def test_identified_claim_equal_to_statistic_is_kept():
    rows = [["Claim", "Loss"], *([f"C{index}", loss] for index, loss in enumerate(LOSSES))]
    assert_losses_are_fitted([*rows, [], ["C40", max(LOSSES)]], [*LOSSES, max(LOSSES)])


@pytest.mark.parametrize("identifier", ["40a", "40-B", "000441729K", "X20417"])
@pytest.mark.parametrize("gap", [[], [[]]])
def test_last_identifier_may_contain_letters(identifier, gap):
    rows = [["Claim ID", "Loss"], *enumerate(LOSSES[:-1], 1), *gap, [identifier, LOSSES[-1]]]
    assert_losses_are_fitted(rows, LOSSES)


def test_missing_claim_numbers_are_not_duplicates():
    rows = [["Claim number", "Loss"], *([index if index % 3 else "NA", loss] for index, loss in enumerate(LOSSES))]
    assert_losses_are_fitted(rows, LOSSES)


@pytest.mark.parametrize(
    "counts", [[5, 5, 2, 4, 1, 5], [1, 1, 2, 3, 4, 1, 1, 2, 3], [5, 5, 6, 5, 1, 8, 8, 7, 7, 4, 1, 5]], ids=len
)
@pytest.mark.parametrize("level", ["Total", "Average"])
def test_shared_factor_level_in_last_row_is_data(akaike_command, counts, level):
    lines = (f"{['Partial', 'Theft', level][index % 3]},{count}\n" for index, count in enumerate(counts))
    options = ("--response", "Claims", "--terms", "Kind", "--family", "poisson", "--json")
    result = akaike_command("fit", "glm", "-", *options, stdin="Kind,Claims\n" + "".join(lines))
    assert json.loads(result.stdout)["comparisons"][0]["n"] == len(counts)


def test_grand_total_is_skipped_below_category_named_total():
    rows = [["Kind", "Loss"], *(["Total" if index % 3 else "Partial", loss] for index, loss in enumerate(LOSSES))]
    assert_losses_are_fitted([*rows, ["Total", sum(LOSSES)]], LOSSES)


BAND_COUNTS = [40, 25, 12, 3]


def assert_band_likelihood(source, breaks=(0, 1000, 2500, 10_000, np.inf), **options):
    model = read_single_comparison(source, fitting=EXPONENTIAL, **options).leader
    lower, upper = np.repeat(breaks[:-1], BAND_COUNTS), np.repeat(breaks[1:], BAND_COUNTS)
    _, scale = stats.expon.fit(stats.CensoredData.interval_censored(lower, upper), floc=0)
    expected = np.log(np.diff(stats.expon.cdf(breaks, scale=scale))) @ BAND_COUNTS
    assert model.loglik == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "labels",
    [
        ["(0,1e+03]", "(1e+03,2.5e+03]", "(2.5e+03,1e+04]", "(1e+04,Inf]"],
        ["[0,1000)", "[1000,2500)", "[2500,10000)", "[10000,Inf)"],
        ["(-Inf,1000]", "(1000,2500]", "(2500,10000]", "(10000, Inf]"],
        ["(-9.99,1e+03]", "( 1000,  2500]", "( 2500, 10000]", "(10000,   Inf]"],
    ],
)
@pytest.mark.parametrize("heading", ["Band", "Var1"])
def test_cut_labels_are_bands(labels, heading):
    lines = (f'"{label}",{count}\n' for label, count in zip(labels, BAND_COUNTS, strict=True))
    assert_band_likelihood(f'"{heading}","Freq"\n' + "".join(lines))


def test_cut_labels_are_count_classes():
    rows = [["Claims", "Policies"], ["(-1,0]", 50], ["(0,1]", 30], ["(1.5,2.5]", 10]]
    assert read_single_comparison(rows, fitting=FitOptions("frequency", "poisson")).leader.params[
        "mean"
    ] == pytest.approx(50 / 90)


def test_grouped_data_printout_is_read():
    printout = """
                    cj nj
    1     (0,  1000] 40
    2  (1000,  2500] 25
    3  (2500, 10000] 12
    4 (10000,   Inf]  3
    """
    assert_band_likelihood(printout)


def test_missing_band_ends_are_open():
    assert_band_likelihood("From,To,Count\nNA,1000,40\n1000,2500,25\n2500,10000,12\n10000,NA,3\n")


def test_equal_band_ends_are_exact_losses():
    lower, upper = [680, 681, 100, 1500, 2001], [680, 900, 2000, 1500, 4000]
    for model in (
        read_single_comparison([["Lower", "Upper"], *zip(lower, upper, strict=True)], fitting=EXPONENTIAL).leader,
        akaike.fit_severity(lower=lower, upper=upper, families="exponential").leader,
    ):
        peer = stats.expon(scale=model.params["scale"])
        band_probabilities = peer.cdf([900, 2000, 4000]) - peer.cdf([681, 100, 2001])
        assert model.loglik == pytest.approx(peer.logpdf([680, 1500]).sum() + np.log(band_probabilities).sum())

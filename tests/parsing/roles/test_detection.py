"""An unused column that is an exposure, deductible, limit or censoring flag is refused, whatever its heading."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import read_error_message, read_single_comparison
from scipy import stats

import akaike
from akaike.cli import main
from akaike.errors import AkaikeError
from akaike.parsing.options import FitOptions
from akaike.worksheet import call_function

POISSON, EXPONENTIAL = FitOptions("frequency", "poisson"), FitOptions("severity", "exponential")
ROW_COUNT = 300


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.fixture
def run_command(tmp_path):
    def run_command(command, rows, *options):
        path = tmp_path / "data.csv"
        path.write_text("\n".join(",".join(f'"{cell}"' for cell in row) for row in rows), encoding="utf-8")
        result = CliRunner().invoke(main, [*command.split(), str(path), *options, "--json"])
        return json.loads(result.stdout)

    return run_command


def build_rows(**columns):
    return [list(columns), *map(list, zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True))]


def generate_covariates(rng):
    return {
        "Row": np.arange(1, ROW_COUNT + 1),
        "Nummer": rng.choice(10**6, ROW_COUNT, replace=False),
        "Jahr": rng.integers(2015, 2025, ROW_COUNT),
        "Alter": rng.integers(18, 86, ROW_COUNT),
        "Gebiet": rng.integers(1, 9, ROW_COUNT),
        "Mann": rng.integers(0, 2, ROW_COUNT),
        "Summe": rng.choice([100_000, 250_000, 500_000], ROW_COUNT),
    }


def generate_losses(rng):
    return rng.exponential(3000, ROW_COUNT).round(2) + 0.01


def format_role_hints(role, heading):
    return f"columns={ {role: heading} } or columns={ {role: 'none'} }"


def get_loglik(result):
    return result["comparisons"][0]["models"][0]["loglik"]


def get_error(result):
    return result["errors"][0]["message"]


def compute_poisson_loglik(counts, exposure):
    return stats.poisson.logpmf(counts, exposure * counts.sum() / exposure.sum()).sum()


@pytest.mark.parametrize("heading", ["Bestand", "契約日数", "N"])
@pytest.mark.parametrize(("low", "high"), [(0.05, 1), (20, 365), (1e6, 6e7)])
def test_exposure_is_detected_in_any_unit_and_language(rng, heading, low, high):
    exposure = rng.uniform(low, high, ROW_COUNT).round(3)
    counts = rng.poisson(3 * exposure / high)
    rows = build_rows(Claims=counts, **{heading: exposure}, **generate_covariates(rng))
    message = read_error_message(rows, fitting=POISSON)
    assert format_role_hints("exposure", heading) in message
    fit = read_single_comparison(rows, fitting=POISSON, columns={"exposure": heading}).leader
    assert fit.loglik == pytest.approx(compute_poisson_loglik(counts, exposure))


def test_exposure_none_fits_unit_exposure(rng):
    exposure = rng.uniform(1, 50, ROW_COUNT)
    counts = rng.poisson(exposure)
    fit = read_single_comparison(
        build_rows(Claims=counts, Bestand=exposure), fitting=POISSON, columns={"exposure": "none"}
    ).leader
    assert fit.params["mean"] == pytest.approx(counts.mean())


def test_exposure_is_detected_across_small_segments(rng):
    exposure = rng.lognormal(3, 1, 60).round(1)
    rows = build_rows(Region=np.repeat(np.arange(20), 3), Bestand=exposure, Claims=rng.poisson(exposure / 20))
    assert '"Bestand" (column B) is not used, but may be the exposure' in read_error_message(rows, fitting=POISSON)


def test_exposure_is_detected_when_events_are_rare_in_a_large_table(rng):
    exposure = rng.uniform(1, 400, 40_000).round()
    rows = build_rows(Claims=rng.poisson(exposure / 50_000), Tage=exposure)
    assert "may be the exposure" in read_error_message(rows, fitting=POISSON)


def test_claim_amounts_and_covariates_are_not_exposures(rng):
    covariates = generate_covariates(rng)
    counts = rng.poisson(np.exp(0.1 * (covariates["Jahr"] - 2020) + 0.5 * covariates["Mann"]))
    rows = build_rows(Claims=counts, Aufwand=counts * rng.uniform(900, 1100, ROW_COUNT), **covariates)
    assert read_single_comparison(rows, fitting=POISSON).leader.params["mean"] == pytest.approx(counts.mean())


def test_totals_and_cumulative_frequencies_are_not_exposures(rng):
    counts = rng.poisson(rng.uniform(20, 200, 15))
    rows = build_rows(Claims=counts, **{"Total cost to date": counts * rng.uniform(900, 1100, 15)})
    assert read_single_comparison(rows, fitting=POISSON).leader.params["mean"] == pytest.approx(counts.mean())
    frequencies = [135, 271, 271, 180, 90, 53]
    rows = build_rows(Claims=range(6), Count=frequencies, Kumuliert=np.cumsum(frequencies))
    assert read_single_comparison(rows, fitting=POISSON).leader.params["mean"] == pytest.approx(
        np.average(range(6), weights=frequencies)
    )


def test_counts_override_a_heading_that_suggests_an_exposure(rng):
    counts = rng.poisson(5, ROW_COUNT)
    rows = build_rows(Claims=counts, Term=rng.integers(1, 30, ROW_COUNT))
    assert read_single_comparison(rows, fitting=POISSON).leader.params["mean"] == pytest.approx(counts.mean())


def test_glm_requires_an_exposure_or_none(rng, run_command):
    exposure, area = rng.uniform(1, 50, ROW_COUNT).round(2), rng.choice(["North", "South"], ROW_COUNT)
    counts = rng.poisson(exposure * np.where(area == "North", 0.1, 1))
    rows, options = build_rows(Claims=counts, Area=area, Bestand=exposure), ("--response=Claims", "--family=poisson")
    message = get_error(run_command("fit glm", rows, *options, "--terms=Area"))
    assert "--exposure Bestand or --exposure none" in message
    for name, sizes in (("Bestand", exposure), ("none", np.ones(ROW_COUNT))):
        result = run_command("fit glm", rows, *options, "--terms=1", f"--exposure={name}")
        assert get_loglik(result) == pytest.approx(compute_poisson_loglik(counts, sizes))


def test_fit_glm_accepts_the_logarithm_of_an_exposure_as_a_term(rng):
    exposure = rng.lognormal(4, 1, ROW_COUNT)
    columns = {"claims": rng.poisson(exposure), "size": exposure, "log_size": np.log(exposure)}
    with pytest.raises(AkaikeError, match='"size" is not used, but may be the exposure'):
        akaike.fit_glm(columns, response="claims", terms="1", family="poisson")
    fits = akaike.fit_glm(columns, response="claims", terms="log_size", family="poisson")
    assert fits.leader.params["log_size"] == pytest.approx(1, abs=0.03)


def test_report_and_worksheet_functions_refuse_an_unused_exposure(rng):
    exposure = rng.uniform(1, 50, ROW_COUNT)
    rows = build_rows(Claims=rng.poisson(exposure / 20), Bestand=exposure)
    assert "may be the exposure" in read_error_message(rows, fitting=FitOptions())
    assert "may be the exposure" in call_function("FIT_FREQUENCY", [rows]).reason
    assert "may be the exposure" in call_function("FIT_GLM", [rows, "Claims", "1", "poisson"]).reason


@pytest.mark.parametrize(
    ("levels", "is_net"), [([250, 500, 2500], False), ([250, 500, 2500], True), ([1070, 1144.9, 1225.04], False)]
)
def test_deductible_is_detected_beside_ground_up_or_net_amounts(rng, levels, is_net):
    deductibles, payments = rng.choice(levels, ROW_COUNT), generate_losses(rng)
    rows = build_rows(Loss=payments + (0 if is_net else deductibles), Omavastuu=deductibles, **generate_covariates(rng))
    message = read_error_message(rows, fitting=EXPONENTIAL)
    assert format_role_hints("deductible", "Omavastuu") in message
    fitting = FitOptions("severity", "exponential", net_of_deductible=is_net)
    fit = read_single_comparison(rows, fitting=fitting, columns={"deductible": "Omavastuu"}).leader
    assert fit.params["scale"] == pytest.approx(payments.mean())


def test_constant_threshold_is_detected_where_the_losses_start(rng):
    rows = build_rows(Loss=1.37 * (1 + rng.pareto(1.5, ROW_COUNT)), Kynnys=np.full(ROW_COUNT, 1.37))
    assert "the losses start at its values" in read_error_message(rows, fitting=EXPONENTIAL)


@pytest.mark.parametrize("offset", [0, -500, 500])
def test_limit_is_detected_on_either_basis(rng, offset):
    limits = rng.choice([5000, 10_000], ROW_COUNT)
    losses = np.minimum(generate_losses(rng) + 500, limits + offset)
    rows = build_rows(Loss=losses, Deductible=np.full(ROW_COUNT, 500), Plafond=limits)
    assert format_role_hints("limit", "Plafond") in read_error_message(rows, fitting=EXPONENTIAL)


def test_parts_of_a_loss_and_covariates_are_not_policy_terms(rng):
    losses = generate_losses(rng)
    parts = {
        "Kosten": (losses * rng.uniform(0, 0.3, ROW_COUNT)).round(2),
        "Gesamtaufwand": (losses * rng.choice([1, 1.3], ROW_COUNT)).round(2),
        "Gross?": losses > 5000,
    }
    rows = build_rows(
        Loss=losses, **{f"X {name}": values for name, values in parts.items()}, **generate_covariates(rng)
    )
    assert read_single_comparison(rows, fitting=EXPONENTIAL).leader.params["scale"] == pytest.approx(losses.mean())


@pytest.mark.parametrize(("censored", "exact"), [(1, 0), (0, 1), ("kyllä", "ei"), ("x", "")])
def test_flag_of_capped_losses_is_detected_in_any_coding(rng, run_command, censored, exact):
    losses, limits = generate_losses(rng), rng.choice([5000, 7500], ROW_COUNT)
    amounts, exact_count = np.minimum(losses, limits), (losses < limits).sum()
    rows = build_rows(Loss=amounts, Merkki=np.where(losses < limits, exact, censored), **generate_covariates(rng))
    message = get_error(run_command("fit severity", rows))
    assert "--column censored=Merkki" in message and "--column censored=none" in message
    options = ("--families=exponential", "--column=censored=Merkki", f"--censored-value={censored}")
    # The censored exponential's estimate is the total amount over the number of exact losses.
    expected = -exact_count * (np.log(amounts.sum() / exact_count) + 1)
    assert get_loglik(run_command("fit severity", rows, *options)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("heading", "levels"), [("cens", [0, 1]), ("status", [1, 2]), ("IsOpen", ["Y", "N"]), ("Z", ["Open", "Closed"])]
)
def test_flag_of_random_censoring_is_detected_by_its_text(rng, heading, levels):
    rows = build_rows(Loss=generate_losses(rng), **{heading: rng.choice(levels, ROW_COUNT)}, **generate_covariates(rng))
    assert f"columns={{'censored': '{heading}'}}" in read_error_message(rows, fitting=EXPONENTIAL)


def test_sole_indicator_is_refused_unless_it_is_a_known_attribute(rng):
    losses, flags = generate_losses(rng), rng.integers(0, 2, ROW_COUNT)
    assert "may be the censoring flag" in read_error_message(build_rows(Loss=losses, Kesken=flags), fitting=EXPONENTIAL)
    fit = read_single_comparison(build_rows(Loss=losses, Sex=flags), fitting=EXPONENTIAL).leader
    assert fit.params["scale"] == pytest.approx(losses.mean())


def test_claim_status_does_not_censor_incurred_amounts(rng):
    losses = generate_losses(rng)
    rows = build_rows(Incurred=losses, Status=rng.choice(["Open", "Closed"], ROW_COUNT))
    assert read_single_comparison(rows, fitting=EXPONENTIAL).leader.params["scale"] == pytest.approx(losses.mean())


def test_censored_value_must_occur_in_a_named_column(rng, run_command):
    rows = build_rows(Loss=generate_losses(rng), Z=rng.choice(["Open", "Closed"], ROW_COUNT))
    assert "--column censored=HEADING" in get_error(run_command("fit severity", rows, "--censored-value=Open"))
    message = get_error(run_command("fit severity", rows, "--censored-value=Opne", "--column=censored=Z"))
    assert 'no censoring flag is "Opne"' in message and '"Closed" and "Open"' in message


def test_claim_heading_is_an_amount_unless_it_holds_identifiers(rng):
    losses, years = generate_losses(rng), rng.integers(2015, 2025, ROW_COUNT)
    numbers = np.arange(1001, 1001 + ROW_COUNT)
    for rows in (build_rows(Year=years, Claim=losses), build_rows(Claim=numbers, Loss=losses)):
        assert read_single_comparison(rows, fitting=EXPONENTIAL).leader.params["scale"] == pytest.approx(losses.mean())
    assert "No column of losses" in read_error_message(build_rows(Claim=numbers, Betrag=losses), fitting=EXPONENTIAL)


def test_payment_range_is_a_band_beside_its_number_of_payments():
    rows = [["Payment range", "Number of payments"], ["0-1000", 50], ["1000-2000", 25], ["Over 2000", 25]]
    # The shares 1/2, 1/4 and 1/4 are exactly those of an exponential with median 1000.
    assert read_single_comparison(rows, fitting=EXPONENTIAL).leader.params["scale"] == pytest.approx(
        1000 / np.log(2), rel=1e-6
    )


@pytest.mark.parametrize("template", ["({},{}]", "[{},{})", "({}e+03,{}e+03]", "({}.5, {}.5]"])
def test_interval_labels_are_factor_levels(rng, template):
    codes = np.arange(ROW_COUNT) % 25
    counts = rng.poisson(3, ROW_COUNT)
    columns = {"claims": counts, "band": [template.format(code, code + 1) for code in codes]}
    fit = akaike.fit_glm(columns, response="claims", terms="band", family="poisson").leader
    means = np.bincount(codes, counts) / np.bincount(codes)
    assert (fit.k, fit.loglik) == (25, pytest.approx(stats.poisson.logpmf(counts, means[codes]).sum()))

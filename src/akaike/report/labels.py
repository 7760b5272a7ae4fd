"""The names that a report gives to fitted models. Names from a user's table stay as they are."""

from collections import Counter

from akaike.core.ranking import RankedModel
from akaike.datasets.formula import Formula, Term, format_term
from akaike.pipeline.comparison import Comparison
lazy from akaike.fitting.curves.library import BUILTIN_CURVES

_FAMILY_NAMES = {
    "inverse_gaussian": "Inverse Gaussian",
    "single_pareto": "Single-parameter Pareto",
    "lognormal_pareto": "Lognormal–Pareto splice",
    "mixed_exponential": "Mixture of two exponentials",
    "mixed_exponential3": "Mixture of three exponentials",
    "zero_truncated_poisson": "Zero-truncated Poisson",
    "zero_truncated_geometric": "Zero-truncated geometric",
    "zero_truncated_negative_binomial": "Zero-truncated negative binomial",
    "zip": "Zero-inflated Poisson",
    "zinb": "Zero-inflated negative binomial",
}
_CURVE_NAMES = {
    "one_phase": "One-phase exponential",
    "two_phase": "Two-phase exponential",
    "michaelis_menten": "Michaelis–Menten",
    "logistic3": "3-parameter logistic",
    "logistic4": "4-parameter logistic",
    "logistic5": "5-parameter logistic",
    "von_bertalanffy": "Von Bertalanffy",
}
_MAX_FULL_NAME_LENGTH = 32
_REFERENCE_MODEL_COUNT = 9


def format_family_name(name: str) -> str:
    """`name` is a JSON key such as "negative_binomial", which may be followed by a link in brackets."""
    return _FAMILY_NAMES.get(name) or (name.replace("_", " ").capitalize() if name.islower() else name)


def _format_curve_name(name: str) -> str:
    """`name` may end in a grouping such as ", ec50 differs". The name of a user's expression is unchanged."""
    curve, separator, grouping = name.partition(", ")
    if curve not in BUILTIN_CURVES:
        return name
    return (_CURVE_NAMES.get(curve) or format_family_name(curve)) + separator + grouping


def _has_curves(comparison: Comparison) -> bool:
    return hasattr(comparison.leader.fit, "curve")


def list_full_names(comparison: Comparison) -> list[str]:
    """One unabbreviated name for each model, with the everyday name of its family."""
    if not comparison.leader.fit:
        return [comparison.labels.get(name, name) for name in comparison.candidates.name]
    if _has_curves(comparison):
        return list(map(_format_curve_name, comparison.candidates.name))
    names = []
    for model in comparison.models:
        formula = _get_formula(model)
        if formula and model.name.startswith(formula.name):
            family = model.name.removeprefix(formula.name).removeprefix(", ")
            names.append(f"{formula.name}, {format_family_name(family)}" if family else formula.name)
        else:
            names.append(format_family_name(model.name))
    return names


def label_models(comparison: Comparison) -> tuple[Comparison, str]:
    """Return `comparison` under its report labels, and a sentence that defines "Base" if the labels use it.

    A long regression is labelled by its difference from Base, the terms that most of the leading models have.
    """
    if comparison.labels:
        excluded_names = [comparison.labels[model.name] for model in comparison.excluded]
        return comparison.rename_models(list_full_names(comparison), excluded_names), ""
    if not comparison.leader.fit:
        return comparison, ""
    labels, definition = list_full_names(comparison), ""
    formulas = list(map(_get_formula, comparison.models))
    leaders = [formula for formula in formulas[:_REFERENCE_MODEL_COUNT] if formula and formula.name == formula.text]
    counts = Counter(term for formula in leaders for term in formula.terms)
    base = Formula(tuple(sorted((term for term in counts if 2 * counts[term] > len(leaders)), key=len)))
    if len(leaders) > 1 and base.terms and max(len(formula.name) for formula in leaders) > _MAX_FULL_NAME_LENGTH:
        short_labels = [
            min(label, _describe_difference(formula, base) + label.removeprefix(formula.name), key=len)
            if formula and formula.name == formula.text and formula.has_intercept
            else label
            for label, formula in zip(labels, formulas, strict=True)
        ]
        # A predictor or a model may itself be called Base.
        if short_labels != labels and not any("Base" in label.split() for label in labels):
            labels, definition = short_labels, f"Base stands for {base.text}."
    format_name = _format_curve_name if _has_curves(comparison) else format_family_name
    excluded_names = [model.name if formulas[0] else format_name(model.name) for model in comparison.excluded]
    return comparison.rename_models(labels, excluded_names), definition


def _get_formula(model: RankedModel) -> Formula | None:
    return formula if isinstance(formula := getattr(model.fit, "formula", None), Formula) else None


def _describe_difference(formula: Formula, base: Formula) -> str:
    changes: list[tuple[str, Term]] = [("+", term) for term in formula.terms if term not in base.terms]
    changes += [("−", term) for term in base.terms if term not in formula.terms]
    return (
        "Base"
        + "".join(f" {sign} {format_term(term)}" for sign, term in changes)
        + " − 1" * (not formula.has_intercept)
    )

"""Fits candidate formulas on demand, for named models, stepwise searches and drop-one tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from akaike.analysis.regression.term_search import TermChange
from akaike.core.candidates import Candidate
from akaike.core.criteria import TIC, Criterion
from akaike.core.weights import compute_tie_tolerance
from akaike.datasets.formula import Formula, Term, enumerate_extensions, enumerate_reductions, format_term
from akaike.datasets.regression import RegressionData
from akaike.errors import AkaikeError
from akaike.fitting.glm.design import DesignBuilder, ModelMatrix
from akaike.fitting.glm.family import GlmFamily
from akaike.fitting.glm.fit import RegressionFit, fit_regression


class CandidateFitter:
    """Fits each formula once in every family, and scores the fits."""

    def __init__(self, data: RegressionData, families: Sequence[GlmFamily], criterion: Criterion) -> None:
        self.design, self.families, self.criterion = DesignBuilder(data), families, criterion
        self.c_hat: float | None = None
        self._fits: dict[Formula, Sequence[RegressionFit | str]] = {}
        self._scores: dict[RegressionFit, float] = {}
        self._build_matrix: Callable[[Formula], ModelMatrix] = self.design.build_matrix

    @property
    def fits(self) -> list[RegressionFit]:
        return [fit for fits in self._fits.values() for fit in fits if isinstance(fit, RegressionFit)]

    def fit_formula(self, formula: Formula, neighbour: Formula | None = None) -> Sequence[RegressionFit | str]:
        """Return a fit or a failure for each family. The fits of `neighbour` supply the starting values."""
        if formula not in self._fits:
            model_matrix = self._build_matrix(formula)
            starts = self._fits[neighbour] if neighbour else [""] * len(self.families)
            self._fits[formula] = [
                fit_regression(formula, family, self.design, model_matrix, None if isinstance(start, str) else start)
                for family, start in zip(self.families, starts, strict=True)
            ]
        return self._fits[formula]

    def list_candidates(self, is_stepwise: bool = False) -> list[Candidate]:
        """Return every fit so far. A stepwise search excludes a fit with no score or a redundant term."""
        candidates = []
        for formula, fits in self._fits.items():
            for family, fit in zip(self.families, fits, strict=True):
                name = formula.name
                if len(self.families) > 1:
                    name = family.label if len(self._fits) == 1 and not formula.title else f"{name}, {family.label}"
                if isinstance(fit, str):
                    candidates.append(Candidate(name, failure=fit))
                elif is_stepwise and self.compute_score(fit) == np.inf:
                    candidates.append(Candidate(name, failure=f"its {self.criterion.name} is undefined"))
                elif is_stepwise and (term := self._find_redundant_term(fit)):
                    candidates.append(Candidate(name, failure=f"its other terms determine {format_term(term)}"))
                else:
                    scaled_fit = replace(fit, c_hat=self.c_hat) if self.c_hat else fit
                    candidates.append(Candidate(name, loglik=fit.loglik, k=fit.k, n=family.n, fit=scaled_fit))
        return candidates

    def compute_score(self, fit: RegressionFit | str) -> float:
        """Return infinity for a failure, and where the criterion is undefined."""
        if isinstance(fit, str):
            return np.inf
        if fit not in self._scores:
            self._scores[fit] = self._evaluate_criterion(fit)
        return self._scores[fit]

    def _evaluate_criterion(self, fit: RegressionFit) -> float:
        if self.criterion is TIC:
            return 2 * fit.trace.value - 2 * fit.loglik if fit.trace else np.inf
        arguments = (fit.loglik, fit.k, fit.family.n, self.c_hat or 1.0)
        try:
            return float(self.criterion.compute_scores(*(np.array(float(value)) for value in arguments)))
        except AkaikeError:
            return np.inf

    def search_stepwise(self, scope: Formula, advance: Callable[[int], None]) -> tuple[TermChange, ...]:
        """Add or drop the one term that improves the score most, until none does, and return the steps.

        The search starts from `scope`, or from the intercept alone if `scope` has no score.
        """
        prerequisites, steps = self.design.data.prerequisites, []
        self._build_matrix = self.design.build_submatrix_factory(scope)
        current = self._select_best([scope])
        if current is None:
            smallest = (
                [scope.select_terms(())]
                if scope.has_intercept
                else enumerate_extensions(scope.select_terms(()), scope, prerequisites)
            )
            current = self._select_best(smallest)
        while current:
            formula, score = current.formula, self.compute_score(current)
            reductions = (reduced for _, reduced in enumerate_reductions(formula, prerequisites))
            best = self._select_best([*reductions, *enumerate_extensions(formula, scope, prerequisites)], formula)
            advance(1)
            # At a tie, as for a term that is wholly aliased, the search may only drop a term, so it cannot cycle.
            tolerance = max(float(compute_tie_tolerance(np.array(score))), 1e-7)
            if best is None:
                break
            is_addition = len(best.formula.terms) > len(formula.terms)
            if self.compute_score(best) > score + (-len(scope.terms) * tolerance if is_addition else tolerance):
                break
            (term,) = set(formula.terms) ^ set(best.formula.terms)
            steps.append(self._compare_fits(f"{'+' if is_addition else '-'} {format_term(term)}", current, best))
            current = best
        return tuple(steps)

    def drop_each_term(self, leader: RegressionFit) -> tuple[TermChange, ...]:
        """Refit `leader`, in its own family, without each term that no other term requires."""
        changes, family_index = [], self.families.index(leader.family)
        for term, formula in enumerate_reductions(leader.formula, self.design.data.prerequisites):
            if formula in self._fits:
                fit = self._fits[formula][family_index]
            else:
                fit = fit_regression(formula, leader.family, self.design, self.design.build_matrix(formula), leader)
            changes.append(self._compare_fits(format_term(term), leader, fit))
        return tuple(sorted(changes, key=lambda change: np.inf if change.score_change is None else change.score_change))

    def _find_redundant_term(self, fit: RegressionFit) -> Term | None:
        """Return a term without which the search has made the same fit."""
        family_index = self.families.index(fit.family)
        for term, formula in enumerate_reductions(fit.formula, self.design.data.prerequisites) if fit.aliased else ():
            reduced = self._fits[formula][family_index] if formula in self._fits else ""
            if not isinstance(reduced, str) and reduced.k == fit.k:
                return term
        return None

    def _select_best(self, formulas: Iterable[Formula], neighbour: Formula | None = None) -> RegressionFit | None:
        fits = [fit for formula in formulas for fit in self.fit_formula(formula, neighbour)]
        best = min(fits, key=self.compute_score, default="")
        return best if isinstance(best, RegressionFit) and self.compute_score(best) < np.inf else None

    def _compare_fits(self, label: str, before: RegressionFit, after: RegressionFit | str) -> TermChange:
        if isinstance(after, str) or (score := self.compute_score(after)) == np.inf:
            return TermChange(label, None, None, None)
        return TermChange(label, after.k - before.k, after.loglik - before.loglik, score - self.compute_score(before))

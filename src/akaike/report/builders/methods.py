"""The methods paragraph of a comparison, and the references that it cites."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from akaike.datasets.source import RSS_ROLE
from akaike.formatting import format_count, format_number
from akaike.pipeline.comparison import Comparison
from akaike.report.document import Chapter, Paragraph, Section

_REFERENCES_TITLE = "References"
_REFERENCES = {
    "Akaike 1974": "Akaike, H. (1974). A new look at the statistical model identification. IEEE Transactions on "
    "Automatic Control 19, 716–723.",
    "Burnham and Anderson 2002": "Burnham, K. P. and Anderson, D. R. (2002). Model Selection and Multimodel "
    "Inference, 2nd edition. Springer, New York.",
    "Burnham and Anderson 2004": "Burnham, K. P. and Anderson, D. R. (2004). Multimodel inference: understanding AIC "
    "and BIC in model selection. Sociological Methods & Research 33, 261–304.",
    "Hurvich and Tsai 1989": "Hurvich, C. M. and Tsai, C.-L. (1989). Regression and time series model selection in "
    "small samples. Biometrika 76, 297–307.",
    "Lebreton et al. 1992": "Lebreton, J.-D., Burnham, K. P., Clobert, J. and Anderson, D. R. (1992). Modeling "
    "survival and testing biological hypotheses using marked animals: a unified approach with case studies. "
    "Ecological Monographs 62, 67–118.",
    "Schwarz 1978": "Schwarz, G. (1978). Estimating the dimension of a model. Annals of Statistics 6, 461–464.",
    "Takeuchi 1976": "Takeuchi, K. (1976). Distribution of informational statistics and a criterion of model fitting. "
    "Suri-Kagaku 153, 12–18. In Japanese.",
}
_CRITERIA = {
    "AIC": "Akaike’s information criterion (AIC; Akaike 1974)",
    "AICc": "Akaike’s information criterion corrected for small samples (AICc; Akaike 1974; Hurvich and Tsai 1989)",
    "BIC": "the Bayesian information criterion (BIC; Schwarz 1978)",
    "QAIC": "the quasi-likelihood form of Akaike’s information criterion (QAIC; Akaike 1974; Lebreton et al. 1992)",
    "QAICc": "the quasi-likelihood form of Akaike’s information criterion, corrected for small samples (QAICc; Akaike "
    "1974; Hurvich and Tsai 1989; Lebreton et al. 1992)",
    "TIC": "Takeuchi’s information criterion (TIC; Takeuchi 1976)",
}


def build_methods_sections(comparison: Comparison, analyses: Sequence[Section], generator: str) -> list[Section]:
    """Each of `analyses` contributes its `methods`, before the ranking if it describes the fitting."""
    sentences = [section.fitting_methods for section in analyses]
    sentences += _describe_ranking(comparison)
    sentences += [*(section.methods for section in analyses), f"Calculations used {generator}."]
    text = " ".join(filter(None, sentences))
    references = [Paragraph(entry, "reference") for citation, entry in _REFERENCES.items() if citation in text]
    return [Section("Methods", [Paragraph(text)], "methods"), Section(_REFERENCES_TITLE, references, "methods")]


def merge_references(chapters: Sequence[Chapter]) -> tuple[list[Chapter], Section]:
    """Return `chapters` without their own references, and one section that has them all."""
    cited = [
        block for chapter in chapters for section in chapter.select_sections("methods") for block in section.blocks
    ]
    references = [block for entry in _REFERENCES.values() if (block := Paragraph(entry, "reference")) in cited]
    return [
        replace(chapter, sections=[section for section in chapter.sections if section.title != _REFERENCES_TITLE])
        for chapter in chapters
    ], Section(_REFERENCES_TITLE, references, "methods")


def _describe_ranking(comparison: Comparison) -> list[str]:
    criterion, candidates = comparison.criterion, comparison.candidates
    sample_size = f", with n = {format_number(comparison.n)}" if comparison.n is not None else ""
    sentences = [f"We ranked {format_count(len(comparison.models), 'model')} by {_CRITERIA[criterion]}{sample_size}."]
    if comparison.c_hat is not None:
        sentences.append(f"The overdispersion factor was ĉ = {comparison.c_hat:.4g}.")
    if not comparison.leader.fit:
        if not np.isnan(candidates.delta).any():
            sentences.append(f"The differences in {criterion} were taken from the table of fitted models.")
        elif any(column.read_as == RSS_ROLE for column in comparison.columns):
            sentences.append(
                "Log-likelihoods were computed from each model’s residual sum of squares, assuming Gaussian errors, "
                "whose variance counts as a parameter."
            )
        elif np.isnan(candidates.score).all():
            sentences.append(f"{criterion} was computed from each fitted model’s log-likelihood and parameter count.")
        else:
            sentences.append(f"{criterion} was based on the scores reported for the fitted models.")
    sentences.append(
        f"Δ is a model’s {criterion} minus the lowest in the set, and its weight is exp(−Δ/2) divided by the sum of "
        "that quantity over the set (Burnham and Anderson 2002)."
    )
    if excluded := comparison.excluded:
        verb = "was" if len(excluded) == 1 else "were"
        sentences.append(f"A further {format_count(len(excluded), 'model')} had no score and {verb} left out.")
    if any(caveat.code == "partial-table" for caveat in comparison.caveats):
        sentences.append("The models listed are part of a larger set, and the weights refer to these alone.")
    return sentences

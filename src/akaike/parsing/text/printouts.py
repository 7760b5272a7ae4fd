"""Reads the per-model printouts of R and SAS, pasted one after another, as one table of models."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_names
from akaike.parsing.cells import Cell, guess_number, is_number
from akaike.parsing.reshaped_grid import SourceCell
from akaike.parsing.scores.fit_metadata import build_reml_error, extract_fixed_effects

_VALUE = r"(?:-?\d[\d.,]*(?:[eE][-+]?\d+)?|\.|NA|NaN|-?Inf)"
_NO_AIC = "not available"
_SAS_START = r"Model Information$"
_SAS_FIT_TITLE = r"(?i:Criteria For Assessing Goodness Of Fit|(?:Model )?Fit Statistics)$"
_SAS_AIC = rf"AIC \((?i:smaller is better)\) ({_VALUE})$"
_R_AIC = rf"(?:(?:Residual Deviance|Loglikelihood): \S+ )?AIC: ({_VALUE})(?: BIC: \S+)?$"
_SECTIONS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"{_SAS_START}|(?:Generalized l|L|Nonl)\w+ (?:mixed|squares).* fit by |Fitting of the distribution ",
        r"Call:(?:$| [\w.:]+\()|Family: \S+",
        rf"{_SAS_FIT_TITLE}|Null deviance: |Degrees of Freedom: \d+ Total",
        rf"{_SAS_AIC}|{_R_AIC}",
    )
)
"""In order of appearance. A section that does not come after the previous one starts the next printout."""
_R_PROMPT = re.compile(r"(?:> ?)?(?:print\()?summary\(([\w.$\[\]\"']+)(?:,.*)?\)+(?: ?#.*)?|> ?([\w.]+)")
_R_FORMULA = re.compile(r"(?:^[\w.:]+\((?:\w+ = )?|formula = )((?:[^,()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))+)")
_SAS_BANNER = re.compile(r"The (\w+) Procedure")
_SAS_PAGE_STAMP = re.compile(r"(?: \d+)? \d\d:\d\d \w+day, .*|^The SAS System.*")
_MAX_LINE_LENGTH = 2000


@dataclass
class Printout:
    rows: range
    lines: list[str]
    """With whitespace collapsed."""
    names: list[str] = field(default_factory=list)
    """In order of preference."""
    statistics: dict[str, tuple[Cell, int]] = field(default_factory=dict)
    """The value and its row, by column heading."""
    fixed_effects: dict[str, str] = field(default_factory=dict)
    """By the section that states them."""

    def __post_init__(self) -> None:
        self.text = "\n".join(self.lines)

    def find_text(self, pattern: str) -> str:
        """Return the group that `pattern` captures at the start of a line, or an empty string."""
        match = re.search(f"^(?:{pattern})", self.text, re.MULTILINE)
        return match[match.lastindex or 0] if match else ""

    def read_statistic(self, heading: str, pattern: str) -> None:
        if match := re.search(f"^(?:{pattern})", self.text, re.MULTILINE):
            row = self.rows.start + self.text.count("\n", 0, match.end())
            self.statistics.setdefault(heading, (match[match.lastindex or 0], row))

    def set_statistic(self, heading: str, value: Cell) -> None:
        self.statistics[heading] = value, self.statistics.get("AIC", (None, self.rows.start))[1]

    def derive_parameter_count(self, likelihood: str, factor: float) -> None:
        """Set k from AIC = -2 loglik + 2k, where -2 loglik is `factor` times `likelihood`."""
        aic, value = guess_number(self.statistics.get("AIC", (None,))[0]), guess_number(likelihood)
        if aic is not None and value is not None and aic > factor * value:
            self.set_statistic("k", round((aic - factor * value) / 2))

    def derive_row_count(self) -> None:
        """Set a missing n from BIC - AIC = k (ln n - 2), if the scores have enough digits to determine it."""
        texts = [self.statistics.get(heading, (None,))[0] for heading in ("AIC", "BIC", "k")]
        aic, bic, k = map(guess_number, texts)
        if "n" not in self.statistics and aic is not None and bic is not None and k:
            row_count = math.exp(min((bic - aic) / k + 2, 30))
            if row_count * 10.0 ** -len(str(texts[1]).partition(".")[2]) / k < 0.5:
                self.set_statistic("n", round(row_count))

    @property
    def has_score(self) -> bool:
        return is_number(self.statistics["AIC"][0])


def has_printouts(text: str) -> bool:
    return bool(re.search(r"AIC:|AIC \([Ss]maller|Fit Statistics|Goodness Of Fit|fit by |Formula:", text))


def parse_printouts(text: str) -> list[Printout]:
    """Return every printout, or none if no printout has an AIC or states why it has none."""
    # SAS's HTML output is pasted with tabs or bars. A bar in parentheses belongs to a formula.
    lines = [" ".join(re.sub(r"\|(?![^()]*\))", " ", line[:_MAX_LINE_LENGTH]).split()) for line in text.split("\n")]
    printouts = []
    for start, end in pairwise([*_find_start_rows(lines), len(lines)]):
        printout = Printout(range(start, end), lines[start:end])
        is_sas = printout.find_text(f"{_SAS_START}|{_SAS_FIT_TITLE}|{_SAS_AIC}")
        (_parse_sas_printout if is_sas else _parse_r_printout)(printout, _find_title(lines, start))
        printouts.append(printout)
    if not any("AIC" in printout.statistics for printout in printouts):
        return []
    for printout in printouts:
        printout.statistics.setdefault("AIC", (_NO_AIC, printout.rows.start))
    return printouts


def _find_start_rows(lines: Sequence[str]) -> Iterator[int]:
    previous = len(_SECTIONS)
    for row, line in enumerate(lines):
        section = next((index for index, pattern in enumerate(_SECTIONS) if pattern.match(line)), None)
        if section is not None:
            if section <= previous:
                yield row
            previous = section


def _find_title(lines: Sequence[str], start: int) -> str:
    """Return the command or the separate line of text above row `start`, without a SAS page header."""
    row = start - 1
    while row >= 0 and (not lines[row] or _SAS_BANNER.fullmatch(lines[row])):
        row -= 1
    if row < 0:
        return ""
    if prompt := _R_PROMPT.fullmatch(lines[row]):
        return prompt[prompt.lastindex or 0]
    title = _SAS_PAGE_STAMP.sub("", lines[row]).strip("#*: ")
    is_output = re.search(r"^(?:>|NOTE|WARNING|Number of|Signif|```)|<-|\d\.\d+$|<\.0|\.$", title)
    is_separate = row == 0 or not lines[row - 1] or lines[row - 1].startswith("The SAS System")
    return title if is_separate and not is_output else ""


def _parse_r_printout(printout: Printout, title: str) -> None:
    call = " ".join(printout.find_text(r"Call:\s+([\w.:]+\((?:.|\n(?=.))*?\)$)").split())
    formula = match[1] if (match := _R_FORMULA.search(call)) else ""
    for label in ("Fixed effects|Fixed", "Model", "Formula"):  # nlme's "Formula" is that of the random effects
        formula = formula or " ".join(printout.find_text(rf"(?:{label}):\s+(.*~(?:.*[-+*|~]\n)*.*)").split())
    family = printout.find_text(
        r"\(Dispersion parameter for ([A-Za-z. ]+?)(?:\(.*\))? family|Family: (\S+)|Fitting of the distribution ' (\S+)"
    )
    family = family or (match[1] if (match := re.search(r'family = "?([\w.]+)', call)) else "")
    link = match[1] if (match := re.search(r'(?:link = |family = \w+\((?!link))"?(\w+)', call)) else ""
    printout.names = [formula, f"{formula} ({family})", f"{formula} ({family}, {link})"] if formula else [family]
    printout.names = [name for name in printout.names if not re.search(r"\(\)|\(, |, \)", name)]
    # Free text above a printout may be prose, so only an object name takes precedence over the formula.
    printout.names.insert(0 if re.fullmatch(r"\S+", title) else len(printout.names), title)
    if "~" in formula:
        printout.set_statistic("Response", formula.partition("~")[0].strip())
        printout.fixed_effects["formula"] = extract_fixed_effects(formula)

    printout.read_statistic("AIC", _R_AIC)
    mixed_model = rf"AIC BIC logLik.*\n({_VALUE}) ({_VALUE}) ({_VALUE})"
    if match := re.search(f"^{mixed_model}", printout.text, re.MULTILINE):
        printout.read_statistic("AIC", rf"AIC BIC logLik.*\n({_VALUE})")
        printout.derive_parameter_count(match[3], -2)
    is_reml = printout.find_text(r".* fit by REML")
    printout.set_statistic("Method", "REML" if is_reml else "ML")
    if is_reml:
        printout.statistics.setdefault("AIC", (_NO_AIC, printout.rows.start))
    printout.read_statistic("n", r"Number of (?:obs|Observations): (\d+)|Degrees of freedom: (\d+) total")

    null_df = printout.find_text(r"Null deviance: .* on (\d+) deg|Degrees of Freedom: (\d+) Total")
    residual_df = printout.find_text(r"Residual deviance: .* on (\d+) deg|Degrees of Freedom: .*; (\d+) Residual")
    if null_df:
        has_intercept = "(Intercept)" in printout.text or not re.search(r"- ?1\b(?![^(]*\))|[~+] 0\b(?!\.)", formula)
        row_count = int(null_df) + has_intercept
        printout.set_statistic("n", row_count)
        is_negative_binomial = "glm.nb(" in call or bool(printout.find_text("Theta:"))
        has_dispersion = is_negative_binomial or family in ("gaussian", "Gamma", "inverse.gaussian")
        if residual_df and (family or is_negative_binomial):
            printout.set_statistic("k", row_count - int(residual_df) + has_dispersion)


def _parse_sas_printout(printout: Printout, title: str) -> None:
    printout.read_statistic("AIC", _SAS_AIC)
    printout.read_statistic("AICc", rf"AICC \((?i:smaller is better)\) ({_VALUE})$")
    printout.read_statistic("BIC", rf"BIC \((?i:smaller is better)\) ({_VALUE})$")
    printout.derive_parameter_count(printout.find_text(rf"Full Log Likelihood ({_VALUE})$"), -2)
    if printout.find_text(r".*(?:Intercept Only|Only Covariates|Without With|Without Covariates|Only Log)"):
        # LOGISTIC and PHREG: the last column is the fitted model's.
        printout.read_statistic("AIC", rf"AIC(?: ({_VALUE}))+$")
        printout.read_statistic("BIC", rf"SB?C(?: ({_VALUE}))+$")
        printout.derive_parameter_count(printout.find_text(rf"-2 (?i:Log L)(?: ({_VALUE}))+$"), 1)
    printout.read_statistic("n", r"Sum of Frequencies Used (\d+)")
    printout.read_statistic("n", r"(?:Number of )?Observations Used (\d+)")
    printout.derive_row_count()
    printout.read_statistic("Response", r"(?:Dependent|Response) Variable (?:\(Events\) )?(\S+)")
    is_reml = printout.find_text(r"-2 Res Log|Estimation (?:Method|Technique) (?:REML|Restricted)")
    printout.set_statistic("Method", "REML" if is_reml else "ML")
    if printout.find_text(r"(?i:.*(?:did not converge|failed to converge|convergence was not attained))"):
        printout.set_statistic("Converged", "no")

    distribution = printout.find_text(r"(?:Response )?Distribution (.+)|Covariance Structures? (.+)")
    is_quasi = (
        distribution in ("Poisson", "Binomial") and "scale parameter was estimated by the square" in printout.text
    )
    if is_quasi or printout.find_text(r"-2 (?:Res )?Log (?:Pseudo|Quasi)|GEE Fit Criteria"):
        for heading in ("AICc", "BIC", "k"):
            printout.statistics.pop(heading, None)
        printout.set_statistic("AIC", _NO_AIC)

    table = printout.find_text(
        r"(?i:Type (?:3|III) Tests of Fixed Effects|Analysis of (?:Maximum Likelihood )?(?:Parameter )?Estimates)\n"
        r"(?:.*\n){0,4}?(?:Effect|Parameter) .*\n+((?:.+\n?)+)"
    )
    terms = dict.fromkeys(line.split()[0] for line in table.splitlines())
    effects = [term for term in terms if term not in ("Intercept", "Scale", "Dispersion", "NOTE:")]
    formula = " + ".join(effects) or ("intercept only" if terms else "")
    printout.fixed_effects = {
        "effects": " ".join(sorted(effects)),
        "columns": printout.find_text(r"Columns in X (\d+)"),
    }
    printout.names = [title, formula, distribution, f"{formula} ({distribution})" if formula and distribution else ""]


def build_printout_rows(printouts: Sequence[Printout]) -> list[list[SourceCell]]:
    """Return a header and one row per printout, for the checks that every table of models goes through."""
    names = _select_names(printouts)
    _check_comparable(printouts, names)
    scored = [printout.statistics for printout in printouts if printout.has_score]
    reported_headings = {heading for printout in printouts for heading in printout.statistics}
    # A criterion or k that only some models have would exclude the others when it is used.
    headings = [
        *(heading for heading in ("Response", "Method", "Converged", "n") if heading in reported_headings),
        *(heading for heading in ("k", "AICc", "BIC", "AIC") if all(heading in statistics for statistics in scored)),
    ]
    rows: list[list[SourceCell]] = [[(heading, (printouts[0].rows.start, 0)) for heading in ("Model", *headings)]]
    for printout, name in zip(printouts, names, strict=True):
        values = (printout.statistics.get(heading, (None, printout.rows.start)) for heading in headings)
        rows.append([(name, (printout.rows.start, 0)), *((_parse_value(value), (row, 0)) for value, row in values)])
    return rows


def _parse_value(value: Cell | None) -> Cell | None:
    """R and SAS print no thousands mark, so a point is a decimal point."""
    return float(value) if isinstance(value, str) and re.fullmatch(r"-?\d+\.\d+", value) else value


def _select_names(printouts: Sequence[Printout]) -> list[str]:
    """Return each printout's least shared name, with its position if that is not unique."""
    counts = Counter(name for printout in printouts for name in set(printout.names))
    names = [min(filter(None, printout.names), key=counts.__getitem__, default="") for printout in printouts]
    counts = Counter(names)
    return [
        (f"{name} (model {position})" if counts[name] > 1 else name) if name else f"Model {position}"
        for position, name in enumerate(names, 1)
    ]


def _check_comparable(printouts: Sequence[Printout], names: Sequence[str]) -> None:
    scored = {name: printout for name, printout in zip(names, printouts, strict=True) if printout.has_score}
    if not scored:
        raise AkaikeError(
            f"there is no AIC in the printout of {format_names(names)}: quasi-likelihood, pseudo-likelihood "
            "and lmer's REML fits have none",
            "Refit by maximum likelihood. For overdispersed data, fit the Poisson or binomial models and specify c-hat",
            OptionHint("c_hat"),
        ).add_location(f"row {printouts[0].statistics['AIC'][1] + 1}")
    reml = {name: printout for name, printout in scored.items() if printout.statistics["Method"][0] == "REML"}
    for section in ("formula", "effects", "columns") if len(reml) == len(scored) else ():
        names_by_effects = {printout.fixed_effects.get(section): name for name, printout in reversed(reml.items())}
        if len(differing := [name for effects, name in reversed(names_by_effects.items()) if effects]) > 1:
            raise build_reml_error(differing).add_location(f"row {reml[differing[1]].rows.start + 1}")

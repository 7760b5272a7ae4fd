"""The options on the report page, and their conversion to `ReadOptions`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from akaike.core.criteria import parse_criterion
from akaike.datasets.analysis_options import AnalysisOptions
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, quote_text
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.progress import ProgressFactory
from akaike.worksheet.hints import format_cell_hint
lazy from akaike.parsing.claims.literals import parse_layer, parse_level


@dataclass(frozen=True)
class FormField:
    label: str
    input_type: str = "text"
    choices: Mapping[str, Any] | None = None
    """Maps the text of each choice to the option's value."""
    placeholder: str = ""


def _build_select(label: str, *choices: str) -> FormField:
    return FormField(label, choices={choice: choice for choice in choices})


# The keys are the names that an OptionHint uses.
FORM_FIELDS = {
    "criterion": _build_select("Criterion", "AIC", "AICc", "BIC", "QAIC", "QAICc", "TIC"),
    "n": FormField("Observations", "number"),
    "c_hat": FormField("Overdispersion", "number"),
    "use": FormField("Rank by", choices={"scores": "score", "log-likelihoods": "loglik"}),
    "kind": FormField("Raw data", choices={"losses": "severity", "claim counts": "frequency"}),
    "families": FormField("Distributions", placeholder="gamma,lognormal"),
    "deductible": FormField("Deductible", "number"),
    "limit": FormField("Limit", "number"),
    "net_of_deductible": FormField("Amounts", choices={"net of deductible": True, "ground-up": False}),
    "limit_basis": _build_select("Limit caps the", "loss", "payment"),
    "censored_value": FormField("Censored flag", placeholder="yes,1"),
    "levels": FormField("VaR level", placeholder="0.995"),
    "layers": FormField("Layer", placeholder="200k xs 50k"),
    "bootstrap": FormField("Resamples", "number"),
    "columns": FormField("Columns", placeholder="k=df; n=none"),
    "sheet": FormField("Sheet"),
    "hidden_rows": _build_select("Hidden rows", "include", "skip"),
    "decimal": _build_select("Decimal mark", "point", "comma"),
    "encoding": FormField("Encoding", placeholder="cp1251"),
}


def format_form_hint(hint: OptionHint) -> str | None:
    field = FORM_FIELDS.get(hint.name)
    if field is None:
        return format_cell_hint(hint)
    if hint.value is None:
        return f"Options, {field.label}"
    texts = {value: text for text, value in (field.choices or {}).items()}
    text = "=".join(hint.value) if isinstance(hint.value, tuple) else texts.get(hint.value, hint.value)
    return f"Options, {field.label}: {text}"


def _parse_field(field: FormField, text: str) -> Any:
    try:
        return field.choices[text] if field.choices else float(text) if field.input_type == "number" else text
    except KeyError, ValueError:
        expected = format_list(field.choices, conjunction="or") if field.choices else "a number"
        raise AkaikeError(f"{field.label} is {quote_text(text)}", f"Enter {expected}") from None


def parse_form_options(form: Mapping[str, str], progress: ProgressFactory) -> ReadOptions:
    values = {name: _parse_field(field, text) for name, field in FORM_FIELDS.items() if (text := form.get(name))}
    resamples = values.pop("bootstrap", 0.0)
    analysis_options = AnalysisOptions(
        levels=tuple(map(parse_level, _split_list(values.pop("levels", "")))),
        layers=tuple(map(parse_layer, _split_list(values.pop("layers", "")))),
        bootstrap=int(resamples) if resamples.is_integer() else resamples,
        progress=progress,
    )
    fit_settings = {name: values.pop(name) for name in FitOptions.__dataclass_fields__ if name in values}
    assignments = (item.partition("=") for item in _split_list(values.pop("columns", "")))
    return ReadOptions(
        parse_criterion(values.pop("criterion", None)),
        columns=tuple((role.strip().lower(), heading.strip()) for role, _, heading in assignments),
        fitting=FitOptions(**fit_settings, analysis_options=analysis_options),
        **values,
    )


def _split_list(text: str) -> list[str]:
    return [item for item in text.split(";") if item.strip()]

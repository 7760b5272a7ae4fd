"""The Workings sheet: the calculation in built-in formulas, with a switch that excludes each model."""

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from akaike.report import formulas
from akaike.report.document import Workings
from akaike.report.number_formats import SCORE_CODE, WEIGHT_CODE
from akaike.report.renderers.xlsx.worksheet import (
    BODY_STYLE,
    HEADER_STYLE,
    LABEL_STYLE,
    TABLE_STYLE,
    TITLE_STYLE,
    CellContent,
    CellFormula,
    WorksheetWriter,
)

_NUMBER_STYLE = TABLE_STYLE._replace(align="right")
_SCORE_STYLE = _NUMBER_STYLE._replace(num_format=SCORE_CODE)
_WEIGHT_STYLE = _NUMBER_STYLE._replace(num_format=WEIGHT_CODE)


def write_workings(workbook: Workbook, sheet_name: str, title: str, workings: Workings, name_width: float) -> None:
    models, score_formula = workings.models, workings.score_formula
    columns = {
        "switch": ("In (1) or out (0)", 9, TABLE_STYLE._replace(align="center", bg_color="#FFF6D6", bold=True)),
        "name": ("Model", name_width, TABLE_STYLE),
        "loglik": ("Log-likelihood", 15, _SCORE_STYLE),
        "k": ("k", 8, _NUMBER_STYLE),
        "score": (workings.score_heading, 15, _SCORE_STYLE),
        "included_score": ("Score, if in", 15, _SCORE_STYLE),
        "delta": ("Δ = score − minimum", 15, _SCORE_STYLE),
        "likelihood": ("Relative likelihood = exp(−Δ/2)", 20, _WEIGHT_STYLE),
        "weight": ("Weight", 15, _WEIGHT_STYLE._replace(bold=True)),
    }
    if not score_formula:
        del columns["loglik"], columns["k"]
    headings, widths, styles = zip(*columns.values(), strict=True)
    writer = WorksheetWriter(workbook, sheet_name, widths)
    writer.write_paragraph(f"Workings: {title}", TITLE_STYLE)
    writer.write_paragraph(
        "Set a yellow switch to 0 to take that model out of the set, and watch every other weight change. These are "
        "built-in formulas, which need no add-in."
    )
    writer.write_row(headings, [HEADER_STYLE._replace(align=style.align) for style in styles])
    writer.freeze_header()

    letters = {key: xl_col_to_name(index) for index, key in enumerate(columns)}
    first_row, last_row = writer.row_index + 1, writer.row_index + len(models)  # one-based, as in A1 references
    ranges = {key: f"${letter}${first_row}:${letter}${last_row}" for key, letter in letters.items()}
    totals = {key: f"$C${row}" for row, key in enumerate(("minimum", "total", *workings.constants), last_row + 2)}
    for row, (model, score) in enumerate(zip(models, workings.scores, strict=True), start=first_row):
        references = {key: f"{letter}{row}" for key, letter in letters.items()} | totals
        values: dict[str, CellContent] = {"switch": 1, "name": model.name, "loglik": model.loglik, "k": model.k}
        values["score"] = CellFormula(score_formula.format_map(references), score) if score_formula else score
        for key, template, result in (
            ("included_score", "{score}", score),
            ("delta", formulas.DELTA_FORMULA, model.delta),
            ("likelihood", formulas.RELATIVE_LIKELIHOOD_FORMULA, model.relative_likelihood),
            ("weight", formulas.WEIGHT_FORMULA, model.weight),
        ):
            values[key] = CellFormula(f'IF({references["switch"]}=1,{template.format_map(references)},"")', result)
        writer.write_row([values[key] for key in columns], styles)
    validation = {"validate": "list", "source": [1, 0], "error_message": "Enter 1 for in, or 0 for out."}
    writer.worksheet.data_validation(first_row - 1, 0, last_row - 1, 0, validation)
    writer.end_row()

    def write_labelled_value(label: str, value: CellContent, num_format: str = "General") -> None:
        writer.write_spans(
            (label, LABEL_STYLE, 2), (value, BODY_STYLE._replace(align="right", num_format=num_format), 1)
        )

    scores, total = ranges["included_score"], sum(model.relative_likelihood for model in models)
    write_labelled_value("Minimum score", CellFormula(f"MIN({scores})", min(workings.scores)), SCORE_CODE)
    write_labelled_value("Sum of relative likelihoods", CellFormula(f"SUM({ranges['likelihood']})", total), "0.0000")
    for name, value in workings.constants.items():
        write_labelled_value(name.replace("_", "-"), value)
    writer.write_heading("Checks")
    min_delta, total_weight = min(model.delta for model in models), sum(model.weight for model in models)
    for label, condition, is_satisfied in (
        ("The best model has Δ = 0", f"COUNTIF({ranges['delta']},0)>0", min_delta == 0),
        ("No Δ is negative", f"MIN({ranges['delta']})>=0", min_delta >= 0),
        ("The weights add up to 1", f"ABS(SUM({ranges['weight']})-1)<0.000000001", abs(total_weight - 1) < 1e-9),
    ):
        expression = f'IF(COUNT({scores})=0,"No model is in",IF({condition},"OK","FAILED"))'
        write_labelled_value(label, CellFormula(expression, "OK" if is_satisfied else "FAILED"))

"""A workbook that runs each function's example and shows PASS or FAIL.

It stores no results, so nothing can show PASS until the spreadsheet itself has calculated it.
"""

from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import chain
from textwrap import wrap

from openpyxl import Workbook
from openpyxl.formatting.rule import Rule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from akaike.hosts.examples import evaluate_example
from akaike.worksheet import FUNCTIONS, FunctionSpec

FILE_NAME = "akaike-self-check.xlsx"
_BOLD = Font(name="Calibri", size=11, bold=True)
_WIDTHS = (44, 9, 90)
_LINE_HEIGHT = 15
_CHARACTERS_PER_WIDTH_UNIT = 1.1  # a column's width is counted in digits
_INSTRUCTIONS = (
    "Every line should say PASS. If the results are empty, choose Enable Editing.",
    "If they say FAIL, restart the spreadsheet program, then run: akaike addin status",
)


def build_self_check() -> bytes:
    return serialize_workbook(build_check_workbook("Akaike self-check", _INSTRUCTIONS, FUNCTIONS.values()))


def serialize_workbook(book: Workbook) -> bytes:
    content = BytesIO()
    book.save(content)
    return content.getvalue()


def build_check_workbook(title: str, instructions: Sequence[str], functions: Iterable[FunctionSpec]) -> Workbook:
    book = Workbook()
    summary, details = book.worksheets[0], book.create_sheet("Details")
    summary.title = "Akaike"
    details.sheet_format.defaultColWidth = 16
    for line in (title, *instructions, None):
        summary.append([line])
    summary.append(["Check", "Result", "What it does"])
    heading_row = summary.max_row
    details.append(["Left empty", None, "Meant to fail", "=AICC(-50,3,4)"])
    for spec in functions:
        summary.append([spec.signature, _build_status_formula(_compare_example(details, spec)), spec.summary])
    for label, test, description in (
        ("A blank cell", "LEN(AIC(-50,Details!B1))=0", "A blank k gives a blank score. It is not taken for 0."),
        ("An error", "ERROR.TYPE(Details!D1)=6", "Too small a sample gives a real #NUM! error."),
    ):
        summary.append([label, _build_status_formula(test), description])
    results = f"B{heading_row + 1}:B{summary.max_row}"
    summary.append(["Everything", _build_status_formula(f'COUNTIF({results},"PASS")=ROWS({results})')])
    _format_summary(summary, heading_row)
    return book


def _build_status_formula(test: str) -> str:
    return f'=IF(IFERROR({test},FALSE),"PASS","FAIL")'


def _compare_example(details: Worksheet, spec: FunctionSpec) -> str:
    """Write the expected, calculated and comparison blocks, and return a formula that is TRUE if all match."""
    rows = evaluate_example(spec)
    row_number = details.max_row + 3
    details.cell(row_number - 1, 1, spec.example.removeprefix("=")).font = _BOLD
    blocks = []
    for label in ("Expected", "Calculated", "Agrees"):
        details.cell(row_number, 1, label)
        blocks.append(
            CellRange(min_col=2, min_row=row_number, max_col=len(rows[0]) + 1, max_row=row_number + len(rows) - 1)
        )
        row_number += len(rows)
    addresses = ([f"{get_column_letter(column)}{row}" for row, column in block.cells] for block in blocks)
    for value, expected_cell, actual_cell, match_cell in zip(chain.from_iterable(rows), *addresses, strict=True):
        details[expected_cell] = value
        if isinstance(value, str):
            details[expected_cell].data_type = "s"  # even if it starts with =
            details[match_cell] = (
                f'=EXACT({actual_cell}&"",{expected_cell})'  # Calc matches an add-in's text only after &""
            )
        else:
            details[match_cell] = (
                f"=AND(ISNUMBER({actual_cell}),ABS({actual_cell}-{expected_cell})<=0.000000001*(1+ABS({expected_cell})))"
            )
    _, calculated, agreement = (block.coord for block in blocks)
    details[calculated.partition(":")[0]] = ArrayFormula(calculated, spec.example)
    return f"AND(Details!{agreement})"


def _format_summary(sheet: Worksheet, heading_row: int) -> None:
    sheet.sheet_view.showGridLines = False
    sheet["A1"].font = Font(name="Calibri", size=15, bold=True)
    sheet.row_dimensions[1].height = 24
    for column, width in zip("ABC", _WIDTHS, strict=True):
        sheet.column_dimensions[column].width = width
    for cell in (*sheet[heading_row], *sheet[sheet.max_row]):
        cell.font = _BOLD
    for number, row in enumerate(sheet.iter_rows(min_row=heading_row), start=heading_row):
        for cell in row:
            cell.alignment = Alignment(vertical="top", wrap_text=True)
        # Calc does not fit a row to its wrapped text when it opens the file.
        texts = zip(row[::2], _WIDTHS[::2], strict=True)
        lines = (len(wrap(str(cell.value), int(width * _CHARACTERS_PER_WIDTH_UNIT))) for cell, width in texts)
        sheet.row_dimensions[number].height = _LINE_HEIGHT * max(lines)
    for status, colour in (("PASS", "C6EFCE"), ("FAIL", "FFC7CE")):
        style = DifferentialStyle(fill=PatternFill(bgColor=colour))
        rule = Rule("cellIs", operator="equal", formula=[f'"{status}"'], dxf=style)
        sheet.conditional_formatting.add(f"B{heading_row}:B{sheet.max_row}", rule)

"""Builds the workbook that holds the LAMBDAs, and checks them when it opens."""

from openpyxl.workbook.defined_name import DefinedName

from akaike.hosts.lambdas.formulas import HELPERS, LAMBDAS, add_storage_prefixes
from akaike.hosts.self_check import build_check_workbook, serialize_workbook
from akaike.worksheet import FUNCTIONS

_INSTRUCTIONS = (
    "These functions are part of this workbook, so they need no add-in. They need Microsoft 365 or Excel 2024.",
    "Add a sheet here and type =AKAIKE_WEIGHTS(B2:B9), or copy both sheets into a workbook of your own.",
    "Every line should say PASS. If the results are empty, choose Enable Editing.",
)


def build_lambda_workbook() -> bytes:
    book = build_check_workbook("Akaike functions", _INSTRUCTIONS, (FUNCTIONS[name] for name in LAMBDAS))
    for name, formula in (HELPERS | LAMBDAS).items():
        comment = FUNCTIONS[name].summary if name in FUNCTIONS else "Used by the Akaike functions."
        book.defined_names[name] = DefinedName(name, comment=comment, attr_text=add_storage_prefixes(formula))
    return serialize_workbook(book)

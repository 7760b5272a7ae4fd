"""Finds and repairs the formulas in a workbook that call our functions."""

from __future__ import annotations

import re
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, Collection, Iterator, NamedTuple

from com.sun.star.sheet.CellFlags import FORMULA
from com.sun.star.table.CellContentType import EMPTY
from com.sun.star.uno import Exception as UnoException

from akaike_calc.formulas import ArgumentSlot, CellArgument, has_unbound_call, iter_cell_arguments, preserve_blanks


class InvalidFormula(NamedTuple):
    """A formula that Calc has not bound to the add-in, or that passes it a blank cell or may do so."""

    cell: Any
    formula: str
    blanks: list[CellArgument]


def is_spreadsheet(document: Any) -> bool:
    return hasattr(document, "supportsService") and document.supportsService("com.sun.star.sheet.SpreadsheetDocument")


def find_invalid_formulas(document: Any, names: Collection[str]) -> Iterator[InvalidFormula]:
    """Reads no cell's value, so it is safe in the middle of a recalculation."""
    for sheet in document.Sheets:
        is_blank = lru_cache(maxsize=None)(partial(_is_blank, document, sheet))
        for block in _search_formulas(sheet, names):
            for row, formulas in enumerate(block.getFormulaArray()):
                for column, formula in enumerate(formulas):
                    blanks = [
                        argument
                        for argument in iter_cell_arguments(formula, names)
                        if argument.lookup or is_blank(argument.text)
                    ]
                    if blanks or has_unbound_call(formula, names):
                        yield InvalidFormula(block.getCellByPosition(column, row), formula, blanks)


def _search_formulas(sheet: Any, names: Collection[str]) -> Any:
    formulas = sheet.queryContentCells(FORMULA)
    search = formulas.createSearchDescriptor()
    search.SearchRegularExpression = True
    search.SearchString = f"({'|'.join(names)})\\("
    return (formulas.Count and formulas.findAll(search)) or ()


def _is_blank(document: Any, sheet: Any, reference: str) -> bool:
    named = next((scope for scope in (sheet.NamedRanges, document.NamedRanges) if scope.hasByName(reference)), None)
    try:
        if named is not None:
            cells = named.getByName(reference).ReferredCells
        else:
            prefix, _, address = reference.rpartition(".")
            title = re.sub(r"^\$?'?|'$", "", prefix).replace("''", "'")
            cells = (document.Sheets.getByName(title) if title else sheet).getCellRangeByName(address)
    except UnoException:  # not an address after all, such as TRUE or a misspelt name
        return False
    return hasattr(cells, "CellAddress") and cells.Type == EMPTY


def repair_formulas(document: Any, names: Collection[str], zero_slots: Collection[ArgumentSlot]) -> bool:
    """Re-enters invalid formulas, which binds their names, in a form that keeps blanks. True if any changed.

    What a lookup finds cannot be read, so it is rewritten only in `zero_slots`, the slots that received a 0.
    """
    changes = []
    for cell, formula, blanks in find_invalid_formulas(document, names):
        repaired = preserve_blanks(
            formula, [argument for argument in blanks if not argument.lookup or argument.slot in zero_slots]
        )
        if repaired != formula or has_unbound_call(formula, names):
            changes.append((cell, formula, repaired))
    if changes:
        with _suppress_change_tracking(document):
            for cell, formula, repaired in changes:
                if cell.Formula == formula:  # no longer so for the later cells of an array
                    _set_formula(cell, repaired)
    return any(cell.Formula != formula for cell, formula, _ in changes)


def recalculate_cell(document: Any, cell: Any) -> int:
    """Returns the cell's error code."""
    with _suppress_change_tracking(document):
        _set_formula(cell, cell.Formula)
    return cell.getError()


def _set_formula(cell: Any, formula: str) -> None:
    if formula.startswith("{"):
        array = cell.Spreadsheet.createCursorByRange(cell)
        array.collapseToCurrentArray()
        array.ArrayFormula = formula[1:-1]
    else:
        cell.Formula = ""  # or Calc would copy the unbound formula from the cell above
        cell.Formula = formula


@contextmanager
def _suppress_change_tracking(document: Any) -> Iterator[None]:
    """Adds no undo step and no prompt to save, and works in a workbook that is open read-only."""
    undo = document.UndoManager
    has_history, was_modified = undo.isUndoPossible(), document.isModified()
    could_change, document.IsChangeReadOnlyEnabled = document.IsChangeReadOnlyEnabled, True
    if has_history:
        undo.enterHiddenUndoContext()  # joins the user's last edit
    document.addActionLock()
    try:
        yield
    finally:
        document.removeActionLock()
        if has_history:
            undo.leaveUndoContext()
        else:
            undo.clear()
        document.IsChangeReadOnlyEnabled = could_change
        if not was_modified:
            document.setModified(False)

"""Explains a cell's error. Calc does not tell an add-in which cell is calling, so the cell is calculated again."""

from __future__ import annotations

from typing import Any

from com.sun.star.awt.MessageBoxButtons import BUTTONS_OK
from com.sun.star.awt.MessageBoxType import INFOBOX

from akaike_calc.documents import recalculate_cell


class ErrorRecorder:
    def __init__(self) -> None:
        self._first_reason: str | None = None

    def record_reason(self, reason: str) -> None:
        """Later failures are those of cells that depend on the first."""
        self._first_reason = self._first_reason or reason

    def explain_selection(self, document: Any) -> str:
        selection = document.CurrentSelection
        cell = selection.getCellByPosition(0, 0) if hasattr(selection, "RangeAddress") else None
        if cell is None or not cell.getError():
            return "Select a cell that shows an error."
        if cell.Spreadsheet.isProtected():
            return "Unprotect the sheet first, so that the cell can be calculated again."
        self._first_reason = None
        if not recalculate_cell(document, cell):
            return "The cell has been calculated again, and no longer fails."
        return (
            self._first_reason or "No akaike function failed here. Look for an error in the cells that this one uses."
        )


def show_message(frame: Any, text: str) -> None:
    window = frame.ContainerWindow
    window.Toolkit.createMessageBox(window, INFOBOX, BUTTONS_OK, "akaike", text).execute()

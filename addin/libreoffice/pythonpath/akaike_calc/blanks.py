"""Distinguishes a blank cell from a zero.

Calc passes an add-in 0.0 for a single blank cell, and does not say which cell is calling. A blank inside a range does
arrive as a blank. So when a 0 arrives, the open workbooks are searched for a formula that could be passing a blank
in that slot. If there is none, the 0 is real. Otherwise the call is rejected temporarily, and as soon as Calc is
idle the formula's B2 becomes B2:B2 and the workbook is recalculated.
"""

from __future__ import annotations

from typing import Any, Collection

import unohelper
from com.sun.star.awt import XCallback
from com.sun.star.util import XModifyListener

from akaike_calc.documents import find_invalid_formulas, is_spreadsheet, repair_formulas
from akaike_calc.formulas import ArgumentSlot


class BlankMonitor(unohelper.Base, XCallback, XModifyListener):
    def __init__(self, context: Any, names: Collection[str]) -> None:
        self._desktop = context.getValueByName("/singletons/com.sun.star.frame.theDesktop")
        self._idle_callback = context.ServiceManager.createInstanceWithContext(
            "com.sun.star.awt.AsyncCallback", context
        )
        self._names = names
        self._opening: list[Any] = []
        self._watched: list[Any] = []
        self._ambiguous_slots: set[ArgumentSlot] | None = None  # invalidated whenever a watched workbook changes
        self._rejected_slots: set[ArgumentSlot] = set()

    def prepare_document(self, document: Any) -> None:
        """Repairs a workbook as it opens, since a conversion gives Calc no idle moment."""
        repair_formulas(document, self._names, zero_slots=())
        if any(formula.blanks for formula in find_invalid_formulas(document, self._names)):
            self._opening = [document]
            try:
                document.calculateAll()
                self.notify(None)
            finally:
                self._opening = []

    def may_contain_blank(self, name: str, arguments: tuple[Any, ...]) -> bool:
        """Whether a 0 among these arguments could be a blank cell."""
        rejected = self._find_ambiguous_slots() & {(name, index) for index, value in enumerate(arguments) if value == 0}
        if rejected and not self._rejected_slots:
            self._idle_callback.addCallback(self, None)
        self._rejected_slots |= rejected
        return bool(rejected)

    def _find_ambiguous_slots(self) -> set[ArgumentSlot]:
        documents = self._opening or [candidate for candidate in self._desktop.Components if is_spreadsheet(candidate)]
        if self._ambiguous_slots is None or documents != self._watched:
            for document in documents:
                document.removeModifyListener(self)
                document.addModifyListener(self)
            formulas = [formula for candidate in documents for formula in find_invalid_formulas(candidate, self._names)]
            self._watched, self._ambiguous_slots = (
                documents,
                {blank.slot for formula in formulas for blank in formula.blanks},
            )
        return self._ambiguous_slots

    def notify(self, _data: object) -> None:
        zero_slots, self._rejected_slots = self._rejected_slots, set()
        if zero_slots and sum(repair_formulas(document, self._names, zero_slots) for document in self._watched):
            self._ambiguous_slots = None
            for document in self._watched:
                document.calculateAll()

    def modified(self, _event: object) -> None:
        self._ambiguous_slots = None

    def disposing(self, event: Any) -> None:
        self._watched = [document for document in self._watched if document != event.Source]
        self._ambiguous_slots = None

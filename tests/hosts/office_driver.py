"""Drives a running Calc for office.py. It is a script of its own because only the system's Python has uno."""

import json
import sys
import time
import traceback
from contextlib import suppress

import uno
from com.sun.star.beans import NamedValue
from com.sun.star.connection import NoConnectException
from com.sun.star.lang import DisposedException


class Driver:
    def __init__(self, pipe):
        local = uno.getComponentContext()
        resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
        for _ in range(600):
            with suppress(NoConnectException):
                self.services = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ServiceManager")
                break
            time.sleep(0.1)
        self.desktop = self.services.createInstance("com.sun.star.frame.Desktop")
        self.document = None

    def open_document(self, url="private:factory/scalc"):
        previous_document, self.document = self.document, self.desktop.loadComponentFromURL(url, "_blank", 0, ())
        if previous_document:
            previous_document.close(True)

    def _get_range(self, address):
        return self.document.Sheets[0].getCellRangeByName(address)

    def set_formula(self, address, formula):
        cells = self._get_range(address)
        setattr(cells, "ArrayFormula" if ":" in address else "Formula", formula)

    def set_formulas(self, address, rows):
        self._get_range(address).setFormulaArray(rows)

    def get_formula(self, address):
        return self._get_range(address).Formula

    def get_value(self, address):
        """A number, text, or the text of an error, once Calc has done what it had queued."""
        self.services.createInstance("com.sun.star.awt.Toolkit").processEventsToIdle()
        return self.get_value_immediately(address)

    def get_value_immediately(self, address):
        cell = self._get_range(address)
        return cell.String if cell.getError() else cell.DataArray[0][0]

    def explain_error(self, address):
        controller = self.document.CurrentController
        controller.select(self._get_range(address))
        environment = NamedValue("Environment", (NamedValue("Frame", controller.Frame),))
        return self.services.createInstance("org.akaike.Why").execute((environment,))

    def undo_edit(self):
        self.document.UndoManager.undo()

    def is_modified(self):
        return self.document.isModified()

    def get_wizard_entry(self, name):
        entry = self.services.createInstance("com.sun.star.sheet.FunctionDescriptions").getByName(name)
        fields = {item.Name: item.Value for item in entry}
        return [fields["Description"], [[item.Name, item.Description] for item in fields["Arguments"]]]

    def time_recalculation(self):
        started = time.perf_counter()
        self.document.calculateAll()
        return time.perf_counter() - started

    def quit_calc(self):
        if self.document:
            self.document.setModified(False)
        with suppress(DisposedException):
            self.desktop.terminate()


driver = Driver(sys.argv[1])
for line in sys.stdin:
    method, arguments = json.loads(line)
    try:
        print(json.dumps([None, getattr(driver, method)(*arguments)]), flush=True)
    except Exception:
        print(json.dumps([traceback.format_exc(), None]), flush=True)
driver.quit_calc()

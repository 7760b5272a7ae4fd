"""What LibreOffice loads: the add-in, the job that prepares each workbook as it opens, and the menu's job."""

from __future__ import annotations

import json
import struct
from functools import lru_cache
from pathlib import Path
from typing import Any, Callable

import uno
import unohelper
from akaike_calc.blanks import BlankMonitor
from akaike_calc.documents import is_spreadsheet
from akaike_calc.error_reasons import ErrorRecorder, show_message
from akaike_calc.linear_cache import LinearCache
from akaike_calc.server_process import ServerProcess
from com.sun.star.task import XJob

SETTINGS = json.loads(Path(__file__).with_name("settings.json").read_text(encoding="utf-8"))
NAMES = frozenset(SETTINGS["functions"])
# Calc keeps an error's code in the low bits of a NaN.
ERRORS = {
    text: (struct.unpack("<d", struct.pack("<Q", 0x7FF8000000000000 | code)),)
    for text, code in (("#NUM!", 503), ("#VALUE!", 519), ("#N/A", 32767))
}
UNREACHABLE = "#N/A Python could not be reached. Run: akaike addin status"
ERROR_RECORDER = ErrorRecorder()


@lru_cache(maxsize=None)
def get_blank_monitor() -> BlankMonitor:
    return BlankMonitor(uno.getComponentContext(), NAMES)


def build_method(name: str, server: ServerProcess, blanks: BlankMonitor) -> Callable[..., Any]:
    linear_cache = LinearCache(name, server) if name in SETTINGS["linear"] else None

    def call_function(_self: object, *arguments: Any) -> Any:
        if 0.0 in arguments and blanks.may_contain_blank(name, arguments):
            return ERRORS["#N/A"]
        response = (linear_cache and linear_cache.evaluate_call(arguments)) or server.send_request((name, arguments))
        if type(response) is tuple:
            return response
        error, _, reason = (response or UNREACHABLE).partition(" ")
        ERROR_RECORDER.record_reason(reason)
        return ERRORS[error]

    return call_function


def create_functions(_context: object) -> Any:
    # Not at the top: while the extension is being registered, its own interface is still unknown.
    from org.akaike import XFunctions

    server, blanks = ServerProcess(SETTINGS["command"]), get_blank_monitor()
    methods = {name: build_method(name, server, blanks) for name in NAMES}
    return type("Functions", (unohelper.Base, XFunctions), methods)()


def read_job_environment(arguments: Any) -> dict[str, Any]:
    return {
        setting.Name: setting.Value
        for argument in arguments
        if argument.Name == "Environment"
        for setting in argument.Value
    }


class DocumentLoadJob(unohelper.Base, XJob):
    def __init__(self, _context: object) -> None:
        pass

    def execute(self, arguments: Any) -> None:
        document = read_job_environment(arguments).get("Model")
        if is_spreadsheet(document):
            get_blank_monitor().prepare_document(document)


class ExplainErrorJob(unohelper.Base, XJob):
    def __init__(self, _context: object) -> None:
        pass

    def execute(self, arguments: Any) -> str:
        frame = read_job_environment(arguments)["Frame"]
        reason = ERROR_RECORDER.explain_selection(frame.Controller.Model)
        show_message(frame, reason)
        return reason


g_ImplementationHelper = unohelper.ImplementationHelper()
g_ImplementationHelper.addImplementation(create_functions, "org.akaike.Functions", ("com.sun.star.sheet.AddIn",))
g_ImplementationHelper.addImplementation(DocumentLoadJob, "org.akaike.OnLoad", ("com.sun.star.task.Job",))
g_ImplementationHelper.addImplementation(ExplainErrorJob, "org.akaike.Why", ("com.sun.star.task.Job",))

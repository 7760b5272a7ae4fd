"""The built add-in's VBA in pyOpenVBA's interpreter. Only the DLL and the Windows shell are mocked."""

import re

from hosts.com_server import encode_com_error
from pyopenvba import ExcelFile
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.apps.excel._model import Application, Range
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import EMPTY, MISSING, VBAArray, VBAErrorValue, VBAObject, member, method
from pyopenvba.interpreter._objects import MemberSpec

ERRORS = {2015: "#VALUE!", 2036: "#NUM!", 2042: "#N/A"}
MOCK_MODULE = """
Public Function LoadLibrary(ByVal path As String) As Long
    LoadLibrary = CreateObject("Windows").Load(path)
End Function

Public Function XLPyDLLActivateAuto(ByRef server As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
    Set server = CreateObject("Windows").Start(commandLine)
End Function

Public Function CurDir() As String
    CurDir = CreateObject("Windows").GetDirectory()
End Function

Public Function SetCurrentDirectory(ByVal path As String) As Long
    CreateObject("Windows").SetDirectory path
End Function

Public Sub Press(ByVal button As String)
    AkaikeButton CreateObject("Windows").Control(button)
End Sub
"""


class Windows(VBAObject):
    def __init__(self, call_udf):
        self.call_udf, self.has_dll, self.directory = call_udf, True, "C:\\Documents"
        self.libraries, self.commands, self.requests, self.opened = [], [], [], []

    @method
    def Load(self, path):
        self.libraries.append(path)
        return float(self.has_dll)

    @method
    def Start(self, command):
        self.commands.append(command)
        return self

    @method
    def GetDirectory(self):
        return self.directory

    @method
    def SetDirectory(self, path):
        self.directory = path

    @method
    def CallUDF(self, module, name, arguments):
        self.requests.append((module, name, convert_to_com(arguments)))
        response = self.call_udf(*self.requests[-1])
        if isinstance(response, Exception):
            raise VBARuntimeError(1004, str(response))
        return convert_from_com(response)

    @method
    def ShellExecute(self, path):
        self.opened.append(path)

    @method
    def Control(self, button):
        self.button = button
        return self

    @member
    def ID(self):
        return self.button


def convert_to_com(value):
    assert not isinstance(value, VBAObject), "Python must get values, not a Range"
    if isinstance(value, VBAErrorValue):
        return encode_com_error(value.number)
    if not isinstance(value, VBAArray):
        return None if value is EMPTY else value if isinstance(value, str | bool) else float(value)
    row_indices, *column_ranges = (range(low, high + 1) for low, high in value.bounds)
    if not column_ranges:
        return tuple(convert_to_com(value.get([index])) for index in row_indices)
    return tuple(tuple(convert_to_com(value.get([row, column])) for column in column_ranges[0]) for row in row_indices)


def convert_from_com(value):
    if not isinstance(value, list):
        return MISSING if value is None else value
    if not isinstance(value[0], list):
        return VBAArray([(0, len(value) - 1)], items=value)
    by_column = [cell for column in zip(*value, strict=True) for cell in column]
    return VBAArray([(0, len(value) - 1), (0, len(value[0]) - 1)], items=by_column)


class Excel:
    def __init__(self, xlam, call_udf, monkeypatch, documents):
        self.windows, self.caller, self._monkeypatch = Windows(call_udf), None, monkeypatch
        self.app = ExcelApplication()
        self.app.add_workbook()
        with ExcelFile(xlam) as book:
            for module in book.vba_project().modules:
                # The interpreter calls no DLL and raises no application events.
                source = re.sub(r"(?m)^ *Private Declare .*|WithEvents ", "", module.source)
                kind = "standard" if module.kind.name == "standard" else "class"
                is_document = module.name in ("ThisWorkbook", "Sheet1")
                self.app.add_module(source, name=module.name, kind="document" if is_document else kind)
        self.app.add_module(MOCK_MODULE, name="Mocks")
        # The interpreter cuts a range's values off at the last used cell. Excel does not.
        monkeypatch.setattr(Range, "bounded", lambda cells: cells.first)
        self.app.interpreter.create_com = lambda name: self.windows
        self.add_member(Application, "DefaultFilePath", lambda _: str(documents))
        self.add_member(Application, "Caller", lambda _: self.caller or VBAErrorValue(2023))

    def add_member(self, owner, name, behaviour, *parameters):
        """Gives Excel's object model a member that the interpreter lacks."""
        spec = MemberSpec(name, "method" if parameters else "property", behaviour, parameters=parameters)
        self._monkeypatch.setitem(owner._vba_members, name.lower(), spec)

    def fill_cells(self, rows, top=1, left=1):
        sheet = self.app.application.vba_get("ActiveSheet")
        for row, line in enumerate(rows, start=top):
            for column, cell in enumerate(line, start=left):
                if cell is not None:
                    literal = f"'{cell}" if isinstance(cell, str) and not cell.startswith("=") else cell
                    sheet.vba_get("Cells", [row, column]).vba_set("Value", literal)

    def get_range(self, address):
        return self.app.application.vba_get("Range", [address])

    def call_macro(self, name, *arguments):
        return self.app.interpreter.run(name, arguments)

    def evaluate_formula(self, text):
        """A call whose arguments are addresses, numbers, quoted text or nothing."""
        name, _, argument_text = text.removesuffix(")").partition("(")
        return convert_to_cells(self.call_macro(name, *map(self._parse_argument, argument_text.split(","))))

    def _parse_argument(self, text):
        if not text or text.startswith('"'):
            return text.strip('"') or MISSING
        return self.get_range(text) if text[0].isalpha() else float(text)

    def press_button(self, button):
        """The messages that it shows."""
        before = len(self.app.dialogs)
        self.call_macro("Press", button)
        return [prompt for _, prompt, _, _ in self.app.dialogs[before:]]


def convert_to_cells(result):
    """Rows, as the sheet would show them. Only a real error value may read as one."""
    if isinstance(result, VBAErrorValue):
        return [[ERRORS[result.number]]]
    assert result not in ERRORS.values()
    return [list(row) for row in convert_to_com(result)] if isinstance(result, VBAArray) else [[result]]

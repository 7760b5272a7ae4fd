"""Runs under Wine in Excel's role: loads xlwings' DLL, and calls the COM server that it starts with real VARIANTs.

Each request on standard input is a pickled tuple of a `DllClient` method's name and its arguments.
"""

import ctypes
import os
import pickle
import sys
from ctypes import POINTER, byref, c_long, c_void_p, wintypes

VT_EMPTY, VT_I4, VT_R8, VT_BSTR, VT_ERROR, VT_BOOL, VT_VARIANT, VT_ARRAY = 0, 3, 5, 8, 10, 11, 12, 0x2000
DISPATCH_METHOD_OR_GET = 3
IID_NULL = bytes(16)


class VariantValue(ctypes.Union):
    _fields_ = (("double", ctypes.c_double), ("long", c_long), ("short", ctypes.c_short), ("pointer", c_void_p))


class Variant(ctypes.Structure):
    _fields_ = (("type", wintypes.WORD), ("value", VariantValue), ("record_info", c_void_p))


class DispatchParameters(ctypes.Structure):
    _fields_ = (
        ("arguments", POINTER(Variant)), ("named_arguments", c_void_p),
        ("argument_count", wintypes.UINT), ("named_count", wintypes.UINT),
    )  # fmt: skip


class ExceptionInfo(ctypes.Structure):
    _fields_ = (
        ("code", wintypes.WORD), ("source", wintypes.LPWSTR), ("description", wintypes.LPWSTR),
        ("unused", c_void_p * 5),
    )  # fmt: skip


automation = ctypes.WinDLL("oleaut32")
automation.SysAllocString.restype = automation.SafeArrayCreate.restype = c_void_p


def encode_variant(value, is_argument_list=False):
    """An int is a cell error. As in Excel, a range has two dimensions from 1, and an argument list one from 0."""
    match value:
        case None:
            return Variant(VT_EMPTY)
        case bool():
            return Variant(VT_BOOL, VariantValue(short=-value))
        case int():
            return Variant(VT_ERROR, VariantValue(long=value))
        case float():
            return Variant(VT_R8, VariantValue(double=value))
        case str():
            return Variant(VT_BSTR, VariantValue(pointer=automation.SysAllocString(value)))
    if is_argument_list:
        bounds, elements = [len(value), 0], {(index,): item for index, item in enumerate(value)}
    else:
        bounds = [len(value), 1, len(value[0]), 1]
        elements = {(row, column): cell for row, cells in enumerate(value, 1) for column, cell in enumerate(cells, 1)}
    array = c_void_p(automation.SafeArrayCreate(VT_VARIANT, len(bounds) // 2, (c_long * 4)(*bounds)))
    for indices, element in elements.items():
        automation.SafeArrayPutElement(array, (c_long * 2)(*indices), byref(encode_variant(element)))
    return Variant(VT_ARRAY | VT_VARIANT, VariantValue(pointer=array))


def decode_variant(variant):
    """Raise KeyError for a type that a cell cannot hold."""
    value = variant.value
    if variant.type & VT_ARRAY:
        return decode_array(c_void_p(value.pointer))
    if variant.type == VT_BSTR:
        return ctypes.wstring_at(value.pointer) if value.pointer else ""
    return {VT_R8: value.double, VT_I4: float(value.long), VT_BOOL: bool(value.short)}[variant.type]


def decode_array(array, indices=()):
    if len(indices) == automation.SafeArrayGetDim(array):
        element = Variant()
        automation.SafeArrayGetElement(array, (c_long * 2)(*indices), byref(element))
        return decode_variant(element)
    lower, upper = c_long(), c_long()
    automation.SafeArrayGetLBound(array, len(indices) + 1, byref(lower))
    automation.SafeArrayGetUBound(array, len(indices) + 1, byref(upper))
    return [decode_array(array, (*indices, index)) for index in range(lower.value, upper.value + 1)]


class DllClient:
    """A method returns a RuntimeError where VBA would raise an error with that description."""

    def __init__(self):
        self.open_files = []

    def load_library(self, path):
        try:
            self.library = ctypes.WinDLL(path)
        except OSError:
            return False
        return True

    def activate_server(self, command_line):
        server = Variant()
        if self.library.XLPyDLLActivateAuto(byref(server), command_line.encode("mbcs"), 1):
            return RuntimeError(decode_variant(server))
        self.server = c_void_p(server.value.pointer)
        return None

    def call_udf(self, module_name, function_name, arguments):
        # IDispatch::GetIDsOfNames and IDispatch::Invoke, by their positions in the virtual table.
        get_ids = ctypes.WINFUNCTYPE(c_long, *[c_void_p] * 5)(5, "GetIDsOfNames")
        invoke = ctypes.WINFUNCTYPE(c_long, *[c_void_p] * 8)(6, "Invoke")
        member_id, result, exception = c_long(), Variant(), ExceptionInfo()
        get_ids(self.server, IID_NULL, byref(wintypes.LPWSTR("CallUDF")), 1, 0, byref(member_id))
        reversed_arguments = (Variant * 3)(
            encode_variant(arguments, is_argument_list=True), encode_variant(function_name), encode_variant(module_name)
        )
        parameters = DispatchParameters(reversed_arguments, None, 3, 0)
        outputs = map(byref, (result, exception, wintypes.UINT()))
        status = invoke(self.server, member_id.value, IID_NULL, 0, DISPATCH_METHOD_OR_GET, byref(parameters), *outputs)
        return (
            RuntimeError(exception.description or f"HRESULT {status % 2**32:#x}") if status else decode_variant(result)
        )

    def get_directory(self):
        return os.getcwd()  # noqa: PTH109

    def set_directory(self, path):
        os.chdir(path)

    def lock_file(self, path):
        """Hold `path` open without delete sharing, as Excel or a virus scanner does."""
        self.open_files.append(open(path, "rb"))  # noqa: PTH123, SIM115

    def unlock_files(self):
        while self.open_files:
            self.open_files.pop().close()

    def remove_directory(self, path):
        os.rmdir(path)  # noqa: PTH106


if __name__ == "__main__":
    ctypes.OleDLL("ole32").CoInitialize(None)
    client = DllClient()
    while sys.stdin.buffer.peek(1):
        method_name, *method_arguments = pickle.load(sys.stdin.buffer)
        try:
            response = getattr(client, method_name)(*method_arguments)
        except Exception as error:
            response = RuntimeError(repr(error))
        pickle.dump(response, sys.stdout.buffer)
        sys.stdout.buffer.flush()

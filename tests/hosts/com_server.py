"""xlwings' own COM server object and Windows converters, with pywin32 mocked.

It runs as a process of its own because it changes what `import xlwings` gives.
"""

import ctypes
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from unittest.mock import MagicMock

MISSING = -2147352572  # DISP_E_PARAMNOTFOUND


def encode_com_error(excel_number: int) -> int:
    return 0x800A0000 + excel_number - 2**32


@contextmanager
def start_com_server(python: str = sys.executable) -> Iterator[Callable]:
    """Gives CallUDF(module, name, arguments)."""
    with subprocess.Popen([python, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def call_udf(*request):
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield call_udf


def _create_mocked_server():
    import xlwings

    pywin32 = (
        "pythoncom pywintypes win32api win32con win32event win32gui win32process win32timezone win32com "
        "win32com.client win32com.server win32com.server.dispatcher win32com.server.policy win32com.server.util"
    )
    sys.modules.update({name: MagicMock() for name in (*pywin32.split(), "xlwings._win32patch")})
    sys.modules["pythoncom"].__file__ = "pythoncom.dll"
    sys.modules["pywintypes"].TimeType = type("TimeType", (), {})
    sys.modules["win32com"].server.util.unwrap.side_effect = ValueError("a plain value, not a wrapped object")
    ctypes.oledll = ctypes.windll = ctypes.PyDLL = MagicMock()

    from xlwings import _xlwindows, com_server, udfs

    xlwings.engines.add(xlwings.main.Engine(impl=_xlwindows.engine))
    xlwings.engines.active = xlwings.engines["excel"]
    xlwings.func, xlwings.arg = udfs.xlfunc, udfs.xlarg
    return com_server.XLPython()


def _marshal_value(value):
    if isinstance(value, list):
        return list(map(_marshal_value, value))
    return str(value) if isinstance(value, str) else float(value)


if __name__ == "__main__":
    server = _create_mocked_server()
    while sys.stdin.buffer.peek(1):
        try:
            response = _marshal_value(server.CallUDF(*pickle.load(sys.stdin.buffer)))
        except Exception as error:
            response = RuntimeError(repr(error))
        pickle.dump(response, sys.stdout.buffer)
        sys.stdout.buffer.flush()

"""Builds the add-in: our VBA, the part of xlwings' VBA that starts Python, and the ribbon."""

import re
from importlib.metadata import distribution
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from pyopenvba import ExcelFile
from pyopenvba.vba import VBAModuleKind

from akaike.errors import AkaikeError
from akaike.hosts.build_info import SAFE_FLAGS, BuildInfo
from akaike.hosts.templating import render_template
from akaike.resources import get_resource_directory

SERVER_MODULE = "PythonServer"
_MODULES = (f"{SERVER_MODULE}.cls", "Calculator.cls", "WorksheetFunctions.bas", "AkaikeRibbon.bas", "ThisWorkbook.cls")
_XLWINGS_PROCEDURES = ("XLPy", "XLPyLoadDLL", "ParentFolder")
_RIBBON = "customUI/customUI14.xml"
_RIBBON_RELATIONSHIP = (
    f'<Relationship Id="ribbon" Target="{_RIBBON}" '
    'Type="http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"/>'
)


def build_xlam(build_info: BuildInfo) -> bytes:
    values = {"build_info": build_info, "flags": SAFE_FLAGS, **_extract_xlwings_source()}
    with TemporaryDirectory() as directory:
        path = Path(directory, "akaike.xlam")
        with ExcelFile.create_new(path) as book:
            project = book.vba_project()
            for file in _MODULES:
                name, _, suffix = file.partition(".")
                source = render_template(f"excel/{file}", **values).replace("\n", "\r\n")
                if name in book.module_names():
                    book.set_module(name, source)
                else:
                    kind = VBAModuleKind.other if suffix == "cls" else VBAModuleKind.standard
                    project.add_module(name, source, kind=kind)
            project.delete_module("Module1")
            book.save()
        return _complete_package(path)


def _extract_xlwings_source() -> dict[str, str]:
    """Its licence, its DLL declarations, which name the installed version, and the procedures that load the DLL.

    The rest is left out: a formula in any workbook could call RunPython.
    """
    path = Path(str(distribution("xlwings").locate_file("xlwings/xlwings_custom_addin.bas")))
    source = path.read_text(encoding="cp1252") if path.is_file() else ""

    def extract_section(pattern: str) -> str:
        if match := re.search(pattern, source, re.MULTILINE | re.DOTALL):
            return match[0]
        raise AkaikeError(
            "this version of xlwings is not one that akaike can build on", "Install xlwings 0.37, or upgrade akaike"
        ).add_location(str(path))

    declarations = extract_section(r"^'Version:.*?(?=^Public Const)")
    procedures = (extract_section(rf"^(Private )?(Function|Sub) {name}\(.*?^End \2") for name in _XLWINGS_PROCEDURES)
    return {
        # A class may have no public declarations.
        "xlwings_declarations": re.sub(r"(?m)^( *)Declare ", r"\1Private Declare ", declarations),
        "xlwings_procedures": "\n\n".join(procedures),
    }


def _complete_package(path: Path) -> bytes:
    """Add the ribbon, and replace the author of pyOpenVBA's template."""
    content = BytesIO()
    with ZipFile(path) as source_package, ZipFile(content, "w", ZIP_DEFLATED) as package:
        for name in source_package.namelist():
            part = source_package.read(name)
            if name == "_rels/.rels":
                part = part.replace(b"</Relationships>", f"{_RIBBON_RELATIONSHIP}</Relationships>".encode())
            elif name == "docProps/core.xml":
                part = re.sub(rb"(<dc:creator>|<cp:lastModifiedBy>)[^<]*", rb"\1akaike", part)
            package.writestr(name, part)
        package.writestr(_RIBBON, (get_resource_directory("addin") / "excel" / "customUI14.xml").read_bytes())
    return content.getvalue()

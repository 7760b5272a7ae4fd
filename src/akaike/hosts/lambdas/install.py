"""Installs the LAMBDA workbook in the application directory."""

from pathlib import Path
from zipfile import BadZipFile

from openpyxl import load_workbook

from akaike.errors import AkaikeError
from akaike.hosts.base import FileHost, get_app_directory
from akaike.hosts.build_info import REINSTALL
from akaike.hosts.lambdas.formulas import HELPERS, LAMBDAS, add_storage_prefixes
from akaike.hosts.lambdas.workbook import build_lambda_workbook


class LambdaHost(FileHost):
    title = "LAMBDA workbook"
    file_name = "akaike-lambda.xlsx"
    next_step = "Open it in Excel for Mac or the web, and save a copy to work in."
    runs_python = False

    def is_available(self) -> bool:
        return Path("/Applications/Microsoft Excel.app").exists()

    def get_directory(self) -> Path:
        return get_app_directory()

    def build_addin(self) -> bytes:
        return build_lambda_workbook()

    def verify_install(self) -> str:
        try:
            stored = {name: definition.attr_text for name, definition in load_workbook(self.path).defined_names.items()}
        except OSError, BadZipFile, KeyError:
            stored = {}
        if any(stored.get(name) != add_storage_prefixes(formula) for name, formula in (HELPERS | LAMBDAS).items()):
            cause = "the workbook is damaged, or its functions differ from this version's"
            raise AkaikeError(cause, f"{REINSTALL} --host lambda").add_location(str(self.path))
        return str(self.path)

"""Times the add-in in LibreOffice Calc against a Python add-in function that does nothing."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from timing import print_header, print_result

from akaike.hosts.libreoffice.install import find_unopkg
from akaike.resources import get_resource_directory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from hosts.environments import create_test_environment
from hosts.office import Calc, Office

CELL_COUNT, ROW_COUNT, ROUND_COUNT = 5_000, 100_000, 9
NOOP_ADDIN_FILES = {
    "functions.idl": """
module org { module idle { interface XIdle { sequence< sequence< any > > IDLE([in] any a, [in] any b); }; }; };
""",
    "component.py": """
import unohelper

def create(context):
    from org.idle import XIdle

    class Idle(unohelper.Base, XIdle):
        def IDLE(self, a, b):
            return ((0.0,),)

    return Idle()

g_ImplementationHelper = unohelper.ImplementationHelper()
g_ImplementationHelper.addImplementation(create, "org.idle.Idle", ("com.sun.star.sheet.AddIn",))
""",
    "CalcAddIns.xcu": """
<oor:component-data xmlns:oor="http://openoffice.org/2001/registry" oor:name="CalcAddIns"
 oor:package="org.openoffice.Office"><node oor:name="AddInInfo"><node oor:name="org.idle.Idle" oor:op="replace">
<node oor:name="AddInFunctions"><node oor:name="IDLE" oor:op="replace">
<prop oor:name="DisplayName"><value xml:lang="en">IDLE</value></prop></node></node></node></node></oor:component-data>
""",
}


def install_noop_addin(office: Office) -> None:
    package = office.directory / "idle.oxt"
    manifest = (
        (get_resource_directory("addin") / "libreoffice/META-INF/manifest.xml").read_text(encoding="utf-8").splitlines()
    )
    with ZipFile(package, "w") as archive:
        archive.writestr("META-INF/manifest.xml", "\n".join(line for line in manifest if "Jobs" not in line))
        for name, text in NOOP_ADDIN_FILES.items():
            archive.writestr(name, text)
    scope = ["--shared"] if os.geteuid() == 0 else []
    subprocess.run([str(find_unopkg()), "add", *scope, str(package)], env=office.environment, check=True)


def fill_scalar_formulas(calc: Calc, function: str, distinct_k_count: int) -> None:
    rows = range(1, CELL_COUNT + 1)
    calc.set_formulas(
        f"A1:C{CELL_COUNT}",
        [[f"{-row / 7}", f"{1 + row % distinct_k_count}", f"={function}(A{row};B{row})"] for row in rows],
    )


def fill_array_formula(calc: Calc, formula: str) -> None:
    calc.set_formulas(f"A1:B{ROW_COUNT}", [[str(-50 - row / 7000), str(1 + row % 9)] for row in range(ROW_COUNT)])
    calc.set_formula(f"C1:C{ROW_COUNT}", formula)


def time_recalculation(calc: Calc, fill: Callable[..., None], *arguments: object) -> float:
    calc.open_document()
    fill(calc, *arguments)
    calc.time_recalculation()
    elapsed = min(calc.time_recalculation() for _ in range(ROUND_COUNT))
    assert isinstance(calc.get_value(f"C{CELL_COUNT}"), float), f"{arguments} gave no result"
    return elapsed


def main() -> None:
    if not find_unopkg():
        print("\nLibreOffice is not installed, so the add-in is not timed.")
        return
    print_header("Recalculating in LibreOffice Calc, beside a Python add-in that does nothing")
    with TemporaryDirectory() as directory:
        office = Office(Path(directory))
        python = create_test_environment(office.directory / "env")
        office.run_akaike("addin", "install", "--host", "libreoffice", python=python).check_returncode()
        install_noop_addin(office)
        with office.start_calc() as calc:
            time_recalculation(calc, fill_scalar_formulas, "AIC", 9)  # Calc is still starting up during the first case
            baseline = time_recalculation(calc, fill_scalar_formulas, "IDLE", 9)
            print_result(
                f"{CELL_COUNT:,} `AIC` cells, with 9 different k",
                time_recalculation(calc, fill_scalar_formulas, "AIC", 9),
                baseline,
                0.33,
            )
            print_result(
                "The same, with every k different",
                time_recalculation(calc, fill_scalar_formulas, "AIC", CELL_COUNT),
                baseline,
            )
            weights = time_recalculation(calc, fill_array_formula, f"=AKAIKE_WEIGHTS(A1:A{ROW_COUNT})")
            baseline = time_recalculation(calc, fill_array_formula, f"=IDLE(A1:A{ROW_COUNT};1)")
            print_result(
                f"`AKAIKE_WEIGHTS` over {ROW_COUNT:,} rows", weights, baseline, f"under the {CELL_COUNT:,} cells"
            )

"""A second Python that sees the same packages, which a test may break."""

import site
import sys
import sysconfig
import venv
from pathlib import Path


def create_test_environment(directory: Path) -> str:
    """The path of its interpreter."""
    venv.create(directory, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": directory, "platbase": directory})
    links = "".join(
        f"import site; site.addsitedir({package_directory!a})\n" for package_directory in site.getsitepackages()
    )
    Path(paths["purelib"], "twin.pth").write_text(links, encoding="ascii")
    return str(Path(paths["scripts"], "python.exe" if sys.platform == "win32" else "python"))


def add_later_function(directory: Path) -> None:
    """Upgrades the akaike in a twin environment to one that has another function."""
    code = f"import sys; sys.path.append({str(Path(__file__).parents[1])!a}); import hosts.upgraded\n"
    next(directory.rglob("twin.pth")).with_name("upgrade.pth").write_text(code, encoding="ascii")

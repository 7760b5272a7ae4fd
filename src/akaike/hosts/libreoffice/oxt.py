"""Builds the extension."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from akaike.hosts.build_info import SAFE_FLAGS, BuildInfo
from akaike.hosts.libreoffice import server
from akaike.hosts.templating import SUFFIX, render_template
from akaike.resources import get_resource_directory

IDENTIFIER = "org.akaike.addin"


def build_oxt(build_info: BuildInfo) -> bytes:
    source = get_resource_directory("addin") / "libreoffice"
    values = {
        "identifier": IDENTIFIER,
        "build_info": build_info,
        "command": [build_info.interpreter, *SAFE_FLAGS, "-m", server.__name__],
    }
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as package:
        for path in sorted(source.rglob("*.*")):
            name = path.relative_to(source).as_posix().removesuffix(SUFFIX)
            if path.suffix == SUFFIX:
                package.writestr(name, render_template(f"libreoffice/{name}", **values))
            elif path.suffix != ".pyc":
                package.writestr(name, path.read_bytes())
    return content.getvalue()

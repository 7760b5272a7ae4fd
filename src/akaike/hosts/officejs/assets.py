"""Everything that the server returns for a GET, built in memory at start-up from the function registry."""

import json
from dataclasses import dataclass
from typing import Any

from akaike.batch import REPORT_FORMATS
from akaike.hosts.build_info import BuildInfo
from akaike.hosts.officejs.report_options import FORM_FIELDS
from akaike.hosts.templating import render_template
from akaike.resources import get_resource_directory
from akaike.worksheet import FUNCTIONS

METADATA_PATH = "functions.json"
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".png": "image/png"}
# The report is framed from a blob and inherits this policy. No frame or connection reaches another host.
_POLICY = (
    "default-src 'none'; connect-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-src blob:; "
    "base-uri 'none'; form-action 'none'; script-src 'self'"
)
# On the web, office.js loads MicrosoftAjax.js, which uses eval.
_OFFICE_SCRIPT_SOURCES = " https://appsforoffice.microsoft.com https://ajax.aspnetcdn.com 'unsafe-eval'"


@dataclass(frozen=True)
class Asset:
    content: bytes | str
    headers: dict[str, str]


def build_function_metadata() -> dict[str, Any]:
    """Return functions.json. Every argument is a matrix of any type, so that Excel coerces nothing."""
    matrix = {"type": "any", "dimensionality": "matrix"}
    functions = [
        {
            "id": spec.name,
            "name": spec.name,
            "description": spec.summary,
            "parameters": [
                {"name": argument.name, "description": argument.help, "optional": argument.is_optional, **matrix}
                for argument in spec.arguments
            ],
            "result": matrix,
            "options": {"requiresAddress": True, "requiresParameterAddresses": True},
        }
        for spec in FUNCTIONS.values()
    ]
    return {"allowErrorForDataTypeAny": True, "functions": functions}


def build_assets(max_request_bytes: int) -> dict[str, Asset]:
    """Return the assets by URL path. Only the task pane loads office.js."""
    metadata = build_function_metadata()
    assets = {
        path.name: Asset(path.read_bytes(), {"Content-Type": _MEDIA_TYPES[path.suffix]})
        for path in (get_resource_directory("addin") / "officejs" / "static").iterdir()
        if path.suffix in _MEDIA_TYPES
    }
    json_headers = {"Content-Type": "application/json"}
    assets[METADATA_PATH] = Asset(json.dumps(metadata), {**json_headers, "Access-Control-Allow-Origin": "*"})
    assets["version"] = Asset(json.dumps(str(BuildInfo.from_environment())), json_headers)
    for path, is_excel in (("", False), ("taskpane.html", True)):
        page = render_template(
            "officejs/page.html",
            is_excel=is_excel,
            metadata=metadata["functions"],
            fields=FORM_FIELDS,
            formats=REPORT_FORMATS,
            max_request_bytes=max_request_bytes,
        )
        policy = _POLICY + _OFFICE_SCRIPT_SOURCES * is_excel
        assets[path] = Asset(page, {"Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": policy})
    return assets

"""A private install with its running server, and Chromium pages that use it."""

import base64
import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import sync_playwright

OFFICE_JS_DIRECTORY = Path(__file__).with_name("node_modules") / "@microsoft/office-js/dist"
OFFICE_JS_URL = "https://appsforoffice.microsoft.com/lib/1/hosted/"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@dataclass
class Server:
    url: str
    directory: Path
    process: subprocess.Popen

    @property
    def certificate_path(self):
        return self.directory / "akaike/officejs/localhost.crt"


@contextmanager
def start_server(directory, *, is_installed=True, setup_code=""):
    """`setup_code` runs in the server's process first. Only Linux registers nothing outside `directory`."""
    environment = os.environ | {"XDG_CONFIG_HOME": str(directory), "TMPDIR": str(directory)}
    command = [sys.executable, "-c", f"{setup_code}\nfrom akaike.cli import main; main()"]
    if is_installed:
        subprocess.run(
            [*command, "addin", "install", "--host", "officejs"], env=environment, check=True, capture_output=True
        )
    with subprocess.Popen(
        [*command, "serve", "--port", "0"], env=environment, cwd=directory, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Server(process.stdout.readline().split()[-1], directory, process)
        finally:
            process.terminate()


@contextmanager
def start_browser(server):
    """Chromium accepts this server's key alone, and resolves no name but localhost."""
    key = x509.load_pem_x509_certificate(server.certificate_path.read_bytes()).public_key()
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    flags = [
        f"--ignore-certificate-errors-spki-list={base64.b64encode(digest).decode()}",
        "--disable-gpu",
        "--disable-quic",
    ]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
        yield browser


def open_task_pane(page, server):
    """Serve office.js from its npm package in place of Microsoft's CDN."""

    def serve_script(route):
        path = OFFICE_JS_DIRECTORY / urlsplit(route.request.url).path.removeprefix("/lib/1/hosted/")
        return route.fulfill(path=path) if path.is_file() else route.abort()

    page.route(f"{OFFICE_JS_URL}**", serve_script)
    page.add_init_script(path=Path(__file__).with_name("fake_excel.js"))
    page.goto(f"{server.url}taskpane.html")
    page.evaluate("Promise.race([fakeExcel.ready, new Promise((_, reject) => setTimeout(reject, 30000, 'not ready'))])")
    return page

"""Installs the Office.js add-in: a token, a certificate for localhost and a manifest."""

import json
import ssl
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http.client import HTTPException, HTTPSConnection

import click

from akaike.errors import AkaikeError
from akaike.hosts.base import Host, remove_file
from akaike.hosts.build_info import BuildInfo
from akaike.hosts.officejs import platforms
from akaike.hosts.officejs.settings import (
    REINSTALL_OFFICEJS,
    ServerSettings,
    choose_port,
    compute_thumbprint,
    create_certificate,
    get_install_path,
    load_certificate,
    write_private_file,
)
from akaike.hosts.templating import render_template

_RENEWAL_MARGIN = timedelta(days=60)
_TIMEOUT_SECONDS = 10


class OfficeJsHost(Host):
    title = "Office.js add-in"
    file_name = "akaike-manifest.xml"
    runs_python = False  # The self-check workbook's names lack the namespace, so the task pane has its own check.
    is_built_by_default = False

    @property
    def next_step(self) -> str:
        return platforms.get_platform().next_step

    def is_available(self) -> bool:
        """It adds a certificate and a login item, so it is installed only on request."""
        return False

    def is_installed(self) -> bool:
        return get_install_path().is_dir()

    def build_addin(self) -> bytes:
        settings = ServerSettings.load_file()
        if settings is None:
            raise AkaikeError("the manifest needs the token of an installed add-in", REINSTALL_OFFICEJS)
        return render_template("officejs/manifest.xml", base_url=settings.base_url, id=platforms.ADDIN_ID).encode()

    def install_addin(self) -> str:
        """Keeps the token and port, so that a manifest uploaded to Excel on the web stays valid."""
        platform, settings = platforms.get_platform(), _load_valid_settings() or ServerSettings(choose_port())
        certificate = load_certificate()
        if certificate is None or certificate.not_valid_after_utc < datetime.now(UTC) + _RENEWAL_MARGIN:
            _distrust_certificate(settings)
            settings, certificate = replace(settings, trusted_thumbprint=None), create_certificate()
        settings.save_file()
        write_private_file(self.file_name, self.build_addin())
        thumbprint, certificate_path = compute_thumbprint(certificate), get_install_path("localhost.crt")
        if platform.trust_store and not platform.is_trusted(thumbprint) and _confirm_trust(platform.trust_store):
            settings = replace(settings, trusted_thumbprint=thumbprint)
            settings.save_file()
            try:
                platform.trust_certificate(certificate_path)
            except AkaikeError:
                _distrust_certificate(settings)  # a cancelled prompt can leave it imported but untrusted
                raise
        platform.register_addin(get_install_path(self.file_name))
        location = f"with the manifest {get_install_path(self.file_name)}"
        if platform.is_trusted(thumbprint):
            return location
        return f"{location}\n  Excel loads it only once the system or browser trusts {certificate_path}"

    def uninstall_addin(self) -> None:
        platforms.get_platform().unregister_addin()
        if settings := _load_valid_settings():
            _distrust_certificate(settings)
        for name in ("localhost.key", "localhost.crt", self.file_name, "settings.json"):
            remove_file(get_install_path(name))
        with suppress(OSError):  # it holds a file of the user's
            get_install_path().rmdir()

    def verify_install(self) -> str:
        certificate, manifest_path = load_certificate(), get_install_path(self.file_name)
        if certificate is None or certificate.not_valid_after_utc < datetime.now(UTC):
            raise AkaikeError("the certificate is missing, damaged or expired", REINSTALL_OFFICEJS)
        if not manifest_path.is_file() or manifest_path.read_bytes() != self.build_addin():
            raise AkaikeError("the manifest is missing or out of date", REINSTALL_OFFICEJS)
        if not platforms.get_platform().is_registered():
            raise AkaikeError("the manifest or the login item is not registered", REINSTALL_OFFICEJS)
        return f"{manifest_path}, with a certificate valid until {certificate.not_valid_after_utc:%Y-%m-%d}"

    def verify_running(self) -> None:
        platform, settings, certificate = platforms.get_platform(), ServerSettings.load_file(), load_certificate()
        assert settings and certificate, "verify_install runs first"
        if platform.trust_store and not platform.is_trusted(compute_thumbprint(certificate)):
            raise AkaikeError(f"the certificate is not in {platform.trust_store}", REINSTALL_OFFICEJS)
        context = ssl.create_default_context(cafile=get_install_path("localhost.crt"))
        connection = HTTPSConnection("localhost", settings.port, context=context, timeout=_TIMEOUT_SECONDS)
        try:
            with closing(connection):
                connection.request("GET", f"/{settings.token}/version")
                running = json.load(connection.getresponse())
        except (OSError, HTTPException, ValueError) as error:
            raise AkaikeError(
                f"the server does not answer on port {settings.port} ({error})", "Run akaike serve"
            ) from None
        if running != str(BuildInfo.from_environment()):
            raise AkaikeError("the server runs another version of akaike", "Stop it, then run akaike serve")


def _load_valid_settings() -> ServerSettings | None:
    try:
        return ServerSettings.load_file()
    except AkaikeError:
        return None


def _confirm_trust(trust_store: str) -> bool:
    try:
        return click.confirm(f"Excel needs a trusted certificate. Add one for localhost alone to {trust_store}?")
    except click.Abort:  # there is no terminal to answer from
        return False


def _distrust_certificate(settings: ServerSettings) -> None:
    platform = platforms.get_platform()
    if settings.trusted_thumbprint and platform.is_trusted(settings.trusted_thumbprint):
        platform.distrust_certificate(settings.trusted_thumbprint)

"""akaike addin --host officejs, with a temporary home and the system's commands mocked."""

import plistlib
import stat
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner
from cryptography import x509

from akaike.cli import main
from akaike.hosts.officejs import platforms, settings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="isolates its settings through XDG_CONFIG_HOME")
EXCEL_CONTAINER = "Library/Containers/com.microsoft.Excel/Data/Documents"


class FakeSystem:
    """Keeps the state that security, launchctl, certutil and reg would."""

    def __init__(self):
        self.thumbprints, self.registrations = set(), set()

    def run_command(self, command, **_):
        is_success = True
        match command:
            case ["security", "add-trusted-cert", *_, path] | ["certutil", "-user", "-addstore", "Root", path]:
                self.thumbprints.add(
                    settings.compute_thumbprint(x509.load_pem_x509_certificate(Path(path).read_bytes()))
                )
            case ["security", "delete-certificate", "-t", "-Z", thumbprint, _] | [
                "certutil",
                _,
                "-delstore",
                _,
                thumbprint,
            ]:
                self.thumbprints.remove(thumbprint)
            case ["certutil", _, "-store", _, thumbprint]:
                is_success = thumbprint in self.thumbprints
            case ["launchctl", "bootstrap", _, path] | ["reg", "add", *_, path, "/f"]:
                self.registrations.add(path)
            case ["launchctl", "bootout", _] | ["reg", "delete", *_]:
                self.registrations.clear()
            case ["reg", "query", *_] | ["launchctl", "kickstart", *_]:
                is_success = bool(self.registrations)
            case _:
                assert command[:2] == ["security", "find-certificate"]
        return subprocess.CompletedProcess(command, int(not is_success), " ".join(self.thumbprints), "")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    directory = tmp_path / "Zoë Brontë"
    (directory / EXCEL_CONTAINER).mkdir(parents=True)
    for variable in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(directory))
    return directory


@pytest.fixture(params=[platforms.MacPlatform, platforms.WindowsPlatform])
def system(request, monkeypatch):
    fake = FakeSystem()
    monkeypatch.setattr(platforms, "get_platform", request.param)
    monkeypatch.setattr(subprocess, "run", fake.run_command)
    return fake


def run_addin(action, *arguments, answer=None):
    return CliRunner().invoke(
        main, ["addin", action, "--host", "officejs", *arguments], input=answer, catch_exceptions=False
    )


def test_certificate_covers_localhost_alone_and_secrets_are_private():
    assert run_addin("install").exit_code == 0
    certificate = settings.load_certificate()
    assert not certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    assert list(certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value) == [
        x509.DNSName("localhost")
    ]
    assert certificate.not_valid_after_utc - certificate.not_valid_before_utc <= timedelta(days=825)
    directory = settings.get_install_path()
    assert [
        path for path in (directory, *directory.iterdir()) if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    ] == []


def test_uninstall_undoes_a_repeated_install(system, home):
    before = set(home.rglob("*"))
    assert "Add one for localhost alone" in run_addin("install", answer="y\n").stdout
    manifest = settings.get_install_path("akaike-manifest.xml").read_bytes()
    assert "Add one" not in run_addin("install").stdout
    assert settings.get_install_path("akaike-manifest.xml").read_bytes() == manifest
    assert len(system.thumbprints) == len(system.registrations) == 1
    assert run_addin("uninstall").exit_code == 0
    assert not system.thumbprints | system.registrations
    assert set(home.rglob("*")) - before <= {home / "Library/LaunchAgents"}


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_trust_store_is_unchanged_without_consent(system, answer):
    assert "only once the system or browser trusts" in run_addin("install", answer=answer).stdout
    assert not system.thumbprints
    assert "the certificate is not in" in run_addin("status").stderr


def test_expired_certificate_is_reported_and_replaced_in_the_trust_store(system, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(settings, "_CERTIFICATE_LIFETIME", timedelta(hours=-1))
        run_addin("install", answer="y\n")
    expired = set(system.thumbprints)
    assert "expired" in run_addin("status").stderr
    assert run_addin("install", answer="y\n").exit_code == 0
    assert system.thumbprints == {settings.compute_thumbprint(settings.load_certificate())} != expired


@pytest.mark.parametrize("system", [platforms.MacPlatform], indirect=True)
def test_mac_sideloads_the_manifest_and_starts_the_server_at_login(system, home):
    run_addin("install", answer="y\n")
    assert (
        settings.ServerSettings.load_file().base_url in (home / EXCEL_CONTAINER / "wef/akaike-manifest.xml").read_text()
    )
    agent = plistlib.loads(Path(*system.registrations).read_bytes())
    assert agent["RunAtLoad"]
    with subprocess.Popen(agent["ProgramArguments"], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("Serving at https://localhost:")
            assert "OK: " in run_addin("status").stdout
            assert "already running" in CliRunner().invoke(main, ["serve"]).stderr
        finally:
            process.terminate()
    assert "Run akaike serve" in run_addin("status").stderr


@pytest.mark.parametrize("name", ["settings.json", "localhost.key", "akaike-manifest.xml"])
def test_damaged_file_is_reported_and_repaired(name):
    run_addin("install")
    settings.get_install_path(name).write_text("damaged")
    assert "Run akaike addin install --host officejs" in run_addin("status").stderr
    assert run_addin("install").exit_code == 0


def test_build_needs_an_install(tmp_path):
    assert "needs the token" in run_addin("build", "-o", str(tmp_path)).stderr

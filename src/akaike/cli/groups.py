"""The command groups, and the process setup that all commands share."""

import gc
import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from akaike.cli.hints import convert_errors
from akaike.cli.startup import defer_numpy_modules
from akaike.version import VERSION

_GC_THRESHOLD = 100_000


class _Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        defer_numpy_modules()
        with convert_errors(click.ClickException):
            return super().invoke(ctx)


class _Group(click.Group):
    command_class = _Command


class _RootGroup(_Group):
    def __call__(self, *arguments: Any, **settings: Any) -> Any:
        """The console script's entry point, where process-wide settings may be changed."""
        # Imports and tables allocate many objects and little garbage.
        gc.set_threshold(_GC_THRESHOLD)
        # Idle BLAS threads otherwise spin for a tenth of a second, on cores that a batch needs.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
        try:
            return super().__call__(*arguments, **settings)
        finally:
            gc.freeze()  # skips the full collection at exit

    def main(self, *arguments: Any, **settings: Any) -> Any:
        for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
            if getattr(sys, name) is None:  # The caller closed the descriptor.
                setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a model's name may not exist in the console's code page
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().main(*arguments, **settings)
        except OSError as error:  # click itself handles a broken pipe.
            with suppress(OSError):
                location, remedy = error.filename or "standard output or input", "Check the redirection and disk space"
                click.echo(f"Error: {location}: I/O failed ({error.strerror or error}). {remedy}.", err=True)
            # Flushing the buffered text at exit would fail again.
            sys.stdout = sys.stderr = io.StringIO()
            sys.exit(1)


@click.group(cls=_RootGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="akaike")
def main() -> None:
    """Compare models by AIC.

    \b
    To try it:
      akaike samples demo
      akaike report demo
    """


fit_group = _Group("fit", help="Fit models to raw data, and compare them.")
addin_group = _Group("addin", help="Install the worksheet functions in Excel or LibreOffice.")
main.add_command(fit_group)
main.add_command(addin_group)

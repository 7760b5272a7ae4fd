"""Installed as sitecustomize under Wine. It emulates parts of Python 3.15, and can log each process."""

import builtins
import os
import sys


class FrozenDict(dict):
    def __hash__(self):
        return hash(frozenset(self.items()))


class DeferredImports(dict):
    """Replaces a module's built-ins, so that the first lookup of a deferred name executes its import."""

    def __init__(self, namespace):
        super().__init__(vars(builtins))
        self.namespace, self.statements = namespace, {}

    def __missing__(self, name):
        exec(self.statements[name], self.namespace)
        return self.namespace[name]

    def get_attribute(self, name):
        if name not in self.statements:
            raise AttributeError(name)
        return self[name]


def defer_import(namespace, name, statement):
    if not isinstance(namespace["__builtins__"], DeferredImports):
        imports = DeferredImports(namespace)
        namespace.update(__builtins__=imports, __getattr__=imports.get_attribute)
    namespace["__builtins__"].statements[name] = statement


builtins.frozendict, builtins.defer_import = FrozenDict, defer_import

if log_directory := os.environ.get("AKAIKE_TEST_PROCESS_LOG"):
    with open(f"{log_directory}/{os.getpid()}.log", "w", encoding="utf-8") as log_file:  # noqa: PTH123
        log_file.write(" ".join(sys.orig_argv))

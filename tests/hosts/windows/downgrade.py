"""Translates the syntax that Python 3.15 added, for the Python 3.14 that runs under Wine."""

import ast
from collections.abc import Iterator
from copy import replace


def downgrade_syntax(source: bytes) -> str:
    module = ast.parse(source)
    eager_names = set(_find_module_level_names(module))
    module.body = [new for statement in module.body for new in _defer_lazy_import(statement, eager_names)]
    for node in ast.walk(module):
        match node:
            case ast.Import() | ast.ImportFrom():
                node.is_lazy = 0
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() if isinstance(node.elt, ast.Starred):
                node.generators.append(ast.comprehension(ast.Name("_item"), node.elt.value, [], 0))
                node.elt = ast.Name("_item")
            case ast.DictComp(value=None):
                items = ast.Call(ast.Attribute(node.key, "items"))
                node.key, node.value = ast.Name("_key"), ast.Name("_value")
                node.generators.append(ast.comprehension(ast.Tuple([node.key, node.value]), items, [], 0))
    return ast.unparse(module)


def _defer_lazy_import(statement: ast.stmt, eager_names: set[str]) -> Iterator[ast.stmt]:
    """`defer_import`, from the startup hook, takes effect only inside functions."""
    if not getattr(statement, "is_lazy", False):
        yield statement
        return
    for alias in statement.names:
        name = alias.asname or alias.name.partition(".")[0]
        eager_import = replace(statement, names=[alias], is_lazy=0)
        deferred_import = ast.parse(f"defer_import(globals(), {name!r}, {ast.unparse(eager_import)!r})").body[0]
        yield eager_import if name in eager_names else deferred_import


def _find_module_level_names(node: ast.AST) -> Iterator[str]:
    """Yield the names that are evaluated when the module is imported."""
    if isinstance(node, ast.Name):
        yield node.id
    for field, value in ast.iter_fields(node):
        is_function_body = field == "body" and isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        if not (is_function_body or field in ("annotation", "returns") or isinstance(node, ast.TypeAlias)):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from _find_module_level_names(child)

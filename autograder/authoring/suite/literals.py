"""The values that a script spells out, read without running it."""

import ast
import posixpath

from autograder.suites.sources import Script, called_name

# These join their arguments as a path, or give back the only one.
_PATH_FUNCTIONS = ("join", "abspath", "realpath", "normpath", "str", "Path", "resolve", "absolute")


def text_in(script: Script, node: ast.expr) -> str | None:
    """Return the string or the path that an expression always has, or None if that takes running it."""
    match _bound_once(script, node):
        case ast.Constant(str(text)):
            return text
        case ast.Name("__file__"):
            return f"/autograder/source/{script.file}"
        case ast.Call(args=parts) as call if parts and called_name(call) in _PATH_FUNCTIONS:
            return _joined(script, parts)
        case ast.Call(ast.Attribute(path, "resolve" | "absolute")):
            return text_in(script, path)
        case ast.BinOp(left, ast.Div(), right):
            return _joined(script, [left, right])
        case ast.Call(args=[path]) as call if called_name(call) == "dirname":
            return _parent(script, path)
        case ast.Attribute(path, "parent"):
            return _parent(script, path)
    return None


def texts_in(script: Script, node: ast.expr) -> list[str] | None:
    """Return the strings of a list or a tuple, or None if any takes running the script."""
    value = _bound_once(script, node)
    return _texts(script, value.elts) if isinstance(value, ast.List | ast.Tuple | ast.Set) else None


def argument_of(call: ast.Call, position: int, name: str) -> ast.expr | None:
    """Return an argument's expression, or the `*args` or `**options` that may hold it."""
    unpacked = [part for part in call.args[: position + 1] if isinstance(part, ast.Starred)]
    named = [keyword.value for keyword in call.keywords if keyword.arg == name]
    options = [ast.Starred(keyword.value, ast.Load()) for keyword in call.keywords if keyword.arg is None]
    return next(iter([*named, *unpacked, *call.args[position : position + 1], *options]), None)


def _texts(script: Script, nodes: list[ast.expr]) -> list[str] | None:
    texts = [text for node in nodes if (text := text_in(script, node)) is not None]
    return texts if len(texts) == len(nodes) else None


def _joined(script: Script, nodes: list[ast.expr]) -> str | None:
    parts = _texts(script, nodes)
    return posixpath.join(*parts) if parts else None


def _parent(script: Script, node: ast.expr) -> str | None:
    path = text_in(script, node)
    return None if path is None else posixpath.dirname(path)


def _bound_once(script: Script, node: ast.expr) -> ast.expr | None:
    """Return the value of a name that the script binds exactly once, and any other expression as it is."""
    if not isinstance(node, ast.Name) or node.id == "__file__":
        return node
    mentions = (name for name in script.nodes if isinstance(name, ast.Name) and name.id == node.id)
    stores = [name for name in mentions if isinstance(name.ctx, ast.Store)]
    is_parameter = any(isinstance(n, ast.arg) and n.arg == node.id for n in script.nodes)
    if len(stores) != 1 or is_parameter:
        return None
    for statement in script.nodes:
        match statement:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value) if (
                target is stores[0]
            ):
                is_circular = any(getattr(part, "id", None) == node.id for part in ast.walk(value))
                return None if is_circular else value
    return None

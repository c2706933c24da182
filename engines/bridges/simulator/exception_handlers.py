"""Makes a simulator report each exception that it could discard, so that none hides the glue's."""

import ast
import sys
from types import CodeType

import greenlet

HOOK_NAME = "__tourney_report_exception__"  # in the simulator's builtins


def compile_with_hook(source: bytes, path: str) -> CodeType:
    """Compile `source` to call `HOOK_NAME` before `except`, `__exit__` or `finally` handles one."""
    module = ast.parse(source, path)
    for node in list(ast.walk(module)):
        if isinstance(node, ast.ExceptHandler):
            node.body.insert(0, _create_hook_call(node.body[0]))
        elif isinstance(node, ast.With) or (isinstance(node, ast.Try) and node.finalbody):
            first = node.body[0]
            handler = ast.ExceptHandler(None, None, [_create_hook_call(first), ast.Raise()])
            node.body = [ast.copy_location(ast.Try(node.body, [handler], [], []), first)]
    return compile(ast.fix_missing_locations(module), path, "exec", dont_inherit=True)


def _create_hook_call(location: ast.stmt) -> ast.stmt:
    call = ast.Expr(ast.Call(ast.Name(HOOK_NAME, ast.Load()), [], []))
    return ast.copy_location(call, location)


def report_exception() -> None:
    """Pass the exception that is being handled to the session of the current greenlet."""
    if session := getattr(greenlet.getcurrent(), "session", None):
        session.check_caught_error(sys.exception())

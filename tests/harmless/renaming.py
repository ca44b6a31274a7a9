"""Gives a program's variables, parameters, attributes, functions and classes names that say nothing."""

import ast
import builtins

import numpy as np
import torch

from tensortrail.guesses import is_telling
from tests.harmless.sources import MAIN, imported_names, written

_NAME_FIELDS = ("id", "arg", "attr", "name")
_LIBRARY_TYPES = (torch.Tensor, torch.nn.Module, torch.optim.Optimizer, torch.autograd.Function, np.ndarray, list, dict)
_LIBRARY_ATTRIBUTES = {name for owner in (torch, torch.nn.functional, np, *_LIBRARY_TYPES) for name in dir(owner)}


def renamed(text):
    """One spelling gets one new name throughout, so no scope matters. A private name stays private."""
    tree = ast.parse(text)
    names = sorted(_bound(tree) - _meaningful(tree))
    new = {name: f"{'_' * (len(name) - len(name.lstrip('_')))}word{index}" for index, name in enumerate(names)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [new.get(name, name) for name in node.names]
        for field in _NAME_FIELDS:
            if getattr(node, field, None) in new:
                setattr(node, field, new[getattr(node, field)])
    return {MAIN: written(tree)}


def _nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def _defined(tree):
    return {node.name for node in _nodes(tree, ast.FunctionDef | ast.ClassDef)}


def _bound(tree):
    variables = {node.id for node in _nodes(tree, ast.Name) if isinstance(node.ctx, ast.Store)}
    return variables | {node.arg for node in _nodes(tree, ast.arg)} | _defined(tree) | _members(tree)


def _members(tree):
    stored = {node.attr for node in _nodes(tree, ast.Attribute) if isinstance(node.ctx, ast.Store)}
    bodies = [statement for node in _nodes(tree, ast.ClassDef) for statement in node.body]
    return stored | {statement.name for statement in bodies if isinstance(statement, ast.FunctionDef)}


def _meaningful(tree):
    """The spellings that Python, a library or the table of guesses may read."""
    members = _members(tree)
    attributes = {node.attr for node in _nodes(tree, ast.Attribute)}
    return {
        *(name for name in _bound(tree) if is_telling(name) or name == "_" or name.endswith("__")),
        *dir(builtins),
        *imported_names(tree),
        *(attributes - members),
        *(members & _LIBRARY_ATTRIBUTES),
        *_keywords_for_others(tree),
        *_looked_up(tree),
    }


def _keywords_for_others(tree):
    own = _defined(tree) - _LIBRARY_ATTRIBUTES
    calls = [call for call in _nodes(tree, ast.Call) if ast.unparse(call.func).rpartition(".")[2] not in own]
    return {keyword.arg for call in calls for keyword in call.keywords}


def _looked_up(tree):
    """Those that a string may name."""
    strings = {node.value for node in _nodes(tree, ast.Constant)}
    reflects = any(node.id in ("globals", "getattr") for node in _nodes(tree, ast.Name))
    return strings | _defined(tree) if reflects else strings

"""Runs a project's script on pretend cards, in this process, which spares importing torch again."""

import io
import random
import runpy
import sys
from contextlib import chdir, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import torch

from tests.devices.fake_cuda import pretend_cards


class Run(NamedTuple):
    printed: str
    error: BaseException | None


def run_script(script, project, cards=2, observer=None):
    """`observer` is a context that is entered once the cards are there."""
    torch.manual_seed(0)
    random.seed(0)
    with _started_as(script, project), pretend_cards(cards), redirect_stdout(io.StringIO()) as output:
        try:
            with observer or nullcontext():
                runpy.run_path(str(script), run_name="__main__")
        except (Exception, SystemExit) as error:
            return Run(output.getvalue(), error)
    return Run(output.getvalue(), None)


@contextmanager
def _started_as(script, project):
    known = set(sys.modules)
    state = {"argv": [str(script)], "path": [str(script.parent), *sys.path], "dont_write_bytecode": True}
    with chdir(script.parent), patch.multiple(sys, **state, path_importer_cache={}):
        try:
            yield
        finally:
            for name in set(sys.modules) - known:
                if _lies_in(sys.modules[name], project):
                    del sys.modules[name]


def _lies_in(module, project):
    spec = getattr(module, "__spec__", None)
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    return any(place and Path(place).resolve().is_relative_to(project) for place in places)

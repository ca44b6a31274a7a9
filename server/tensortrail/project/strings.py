"""Asks jedi which strings an expression may be, in a program that imports nothing."""

import ast
import sys
from functools import lru_cache
from tempfile import TemporaryDirectory

_LOOKUP = "_asked['']"


def question(expression: str) -> str:
    """A line for the program. jedi's public API shows a string's value only as it completes a dict's key."""
    return f"_asked = {{{expression}: 0}}; {_LOOKUP}"


@lru_cache(maxsize=256)
def answers(program: str) -> list[list[str]]:
    """For each question in turn."""
    import jedi

    lines = enumerate(program.split("\n"), 1)
    places = [(number, len(line) - len("']")) for number, line in lines if line.endswith(_LOOKUP)]
    # jedi searches its project for callers, and pickles what it parses.
    with TemporaryDirectory() as empty:
        jedi.settings.cache_directory = empty
        # While it imports, jedi puts this list in the place of `sys.path`, which other threads are using.
        project = jedi.Project(empty, sys_path=sys.path, smart_sys_path=False)
        script = jedi.Script(program, project=project, environment=jedi.InterpreterEnvironment())
        keys = [[key.name for key in script.complete(*place)] for place in places]
    return [[ast.literal_eval(name + "'") for name in names if name.startswith("'")] for names in keys]

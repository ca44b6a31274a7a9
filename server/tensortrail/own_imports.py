"""Keeps the checked code off our own `sys.path`. It may import only what Python has loaded on starting."""

import os
import sys

# The distributions that we need, directly or not.
DEPENDENCIES = frozenset(
    "attrs cattrs dulwich jedi libcst lsprotocol parso platformdirs pygls pyyaml pyyaml_ft typing_extensions "
    "urllib3".split()
)


def keep_checked_code_out_of_imports() -> None:
    """`PYTHONPATH` and `python -m` put folders first, where the checked code's `json.py` or `libcst.py` would be run.

    Such a folder stays only if we or our dependencies are installed in it, and then after the standard library.
    """
    named = {os.path.realpath(entry) for entry in (os.curdir, *os.environ.get("PYTHONPATH", "").split(os.pathsep))}
    own = os.path.realpath(os.path.dirname(os.path.dirname(__file__)))
    standard = [entry for entry in sys.path if _is_standard(entry)]
    others = [os.path.realpath(entry) for entry in sys.path if entry not in standard]
    usual = [folder for folder in others if folder not in named]
    installations = [folder for folder in others if folder in named and _holds_dependency(folder)]
    ranked = installations + usual if own in installations else usual + installations
    sys.path[:] = dict.fromkeys([*standard, *ranked, *(folder for folder in others if folder == own)])


def _is_standard(entry: str) -> bool:
    is_archive = os.path.basename(entry) == "python{}{}.zip".format(*sys.version_info)
    return is_archive or entry == os.path.dirname(os.__file__) or os.path.basename(entry) in ("lib-dynload", "DLLs")


def _holds_dependency(folder: str) -> bool:
    try:
        records = [name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info"))]
    except OSError:
        return False
    return any(name.partition("-")[0].lower() in DEPENDENCIES for name in records)

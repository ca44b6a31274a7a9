"""What IPython accepts in a cell, as Python in which no line or column has moved."""

import re
from collections.abc import Iterator

from tensortrail.syntax.masking import bracket_balance, mask
from tensortrail.syntax.recovery import is_plainly_valid

# Colab allows comments above a cell magic.
_CELL_MAGIC = re.compile(r"(?>(?:[ \t]*+(?:#.*)?\n)*)[ \t]*+(?P<line>%%(?P<name>\w*).*)")
_RUN_THEIR_CELL = frozenset({"capture", "debug", "prun", "time", "timeit"})
_DATABRICKS_LANGUAGE = re.compile(r"\s*%(?:fs|md|r|scala|sh|sql)\b")
_TARGETS = r"(?P<indent>[ \t]*+)(?P<targets>[\w.,()\[\] *]++=[ \t]*)?"
_TIMED = re.compile(_TARGETS + r"(?P<magic>%time[ \t]+)(?!(?:for|while|if|with)\b)(?=\w)")
_REST = r"(?:\\\n|[^\n])*"
_MAGIC = re.compile(
    rf"""{_TARGETS}(?: [%!?]{_REST}
                     | [\w.*\[\]]+\?\??[ \t]*$
                     | (?:pip|conda|cd|ls|cat|mkdir|rm|cp|mv)[ \t]+(?!(?:if|in|is|and|or|not)\b)(?:[\w~]|[-./]\S){_REST}
                  )""",
    re.VERBOSE | re.MULTILINE,
)
# In a cell of one line, these need no `%`: the magics and aliases that take arguments, and those of usual extensions.
_AUTOMAGICS = frozenset(
    """aimport alias alias_magic autoawait autocall automagic autoreload autosave bookmark cat cd colors conda config
    copy cp debug dhist echo edit env gui hist history ldir less lf lk ll load load_ext loadpy logstart ls lx macro
    magic mamba man matplotlib micromamba mkdir more mv notebook page pastebin pdb pdef pdoc pfile pinfo pinfo2 pip
    precision prun psearch psource pushd pwd pycat pylab recall reload_ext ren rerun reset reset_selective rm rmdir run
    save sc set_env store sx system tb tensorboard time timeit unalias unload_ext uv who who_ls whos xdel xmode
    """.split()
)
_COMMAND = re.compile(r"(?P<indent>\s*+)(?P<name>\w++)(?P<gap>[ \t]++)(?![=,]).+\s*\Z")
_FIRST_PROMPT = re.compile(r"^[ \t]*+(?:>>>|In \[\d+\]:)", re.MULTILINE)
_PROMPT = re.compile(r"^[ \t]*+(?:>>>|In \[\d+\]:|\.{3,}+:|\.\.\.(?!\S)) ?", re.MULTILINE)
_KEYWORD = re.compile(
    r"@|(?:if|elif|else|for|while|with|try|except|finally|def|class|async|import|from|match(?=.*:\s*$))\b"
)
_LONG_QUOTE = re.compile("\"\"\"|'''")


def as_python(cell: str) -> str:
    """Blank if the cell is in another language."""
    blank = "\n" * cell.count("\n")
    while magic := _CELL_MAGIC.match(cell):
        if magic["name"] not in _RUN_THEIR_CELL:
            return blank
        cell = "\n" * magic[0].count("\n") + cell[magic.end() :]
    cell, margins = _without_prompts(cell)
    python = "".join(_statements(_with_automagic_marked(cell)))
    if margins:
        python = "".join(_from_the_left_edge(python, margins))
    if _DATABRICKS_LANGUAGE.match(cell) and not is_plainly_valid(python):
        return blank  # elsewhere `%sql` takes one line, and Python may follow
    return _with_strings_confined(python)


def _without_prompts(cell: str) -> tuple[str, dict[int, int]]:
    """The cell with spaces for its prompts, and their widths by line."""
    if not _FIRST_PROMPT.search(cell) or not _FIRST_PROMPT.search(code := mask(cell)):
        return cell, {}
    lines, margins, start = cell.split("\n"), {}, 0
    for number, line in enumerate(lines):
        if (prompt := _PROMPT.match(line)) and code.startswith(prompt[0], start):
            margins[number] = prompt.end()
            lines[number] = line[prompt.end() :].rjust(len(line))
        start += len(line) + 1
    return "\n".join(lines), margins


def _from_the_left_edge(python: str, margins: dict[int, int]) -> Iterator[str]:
    """The spaces of a prompt are no indentation, so something must stand before them: the keyword, or `0;`."""
    code = mask(python)
    start = line = 0
    while start < len(python):
        end = _statement_end(code, start)
        statement, margin = python[start:end], margins.get(line, 0)
        if not margin or not code[start + margin : start + margin + 1].strip():
            yield statement
        elif keyword := _KEYWORD.match(code, start + margin, end):
            yield keyword[0] + " " * margin + python[keyword.end() : end]
        else:
            yield "0;" + statement[2:]
        start, line = end, line + statement.count("\n")


def _with_automagic_marked(cell: str) -> str:
    command = _COMMAND.match(cell)
    if not command or command["name"] not in _AUTOMAGICS or is_plainly_valid(cell.strip()):
        return cell
    arguments = cell[command.end("gap") :]
    if command["name"] == "time" and is_plainly_valid(arguments) and not _KEYWORD.match(arguments):
        return command["indent"] + "0;  " + command["gap"] + arguments
    return f"{command['indent']}%{command['name']} {arguments}"


def _statements(cell: str) -> Iterator[str]:
    """IPython's syntax counts only at the start of a statement: elsewhere `%` and `!=` are operators."""
    code = mask(cell)
    start = 0
    while start < len(cell):
        if timed := _TIMED.match(cell, start):
            yield (
                timed["indent"]
                + (timed["targets"] or "")
                + ("" if timed["targets"] else "0;").ljust(len(timed["magic"]))
            )
            start = timed.end()
        elif magic := _MAGIC.match(cell, start):
            stand_in = magic["targets"] + "get_ipython()" if magic["targets"] else "pass"
            yield magic["indent"] + stand_in + "\n" * magic[0].count("\n")
            start = magic.end()
            if not code.startswith("\n", start):  # a shell line's quotes need not pair up
                code = cell[:start] + mask(cell[start:])
        end = _statement_end(code, start)
        yield cell[start:end]
        start = end


def _statement_end(code: str, start: int) -> int:
    depth = 0
    while end := code.find("\n", start) + 1:
        depth += bracket_balance(code, start, end)
        if depth <= 0:
            return end
        start = end
    return len(code)


def _with_strings_confined(python: str) -> str:
    """A long string that its cell leaves open would run on into later cells. It stays an error, but no string."""
    opening = _LONG_QUOTE.search(python) and _LONG_QUOTE.search(mask(python))
    if not opening or is_plainly_valid(python):
        return python
    return python[: opening.start()] + _LONG_QUOTE.sub("$$$", python[opening.start() :])

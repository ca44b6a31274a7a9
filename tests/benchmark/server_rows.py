"""The language server, timed at a client."""

import random
import re
import time
import timeit
from itertools import count, islice, takewhile

import libcst

from tests.benchmark.bench import Row
from tests.benchmark.editor import Editor

_SAMPLES = 200
_PAUSE_S = 0.03  # a fast typist; without a pause, the scan would get no time


def start(bench):
    times = []
    for _ in range(bench.options.repeat):
        with Editor(bench) as editor:
            times.append(editor.first_diagnostics_s)
    yield Row("server start to first diagnostics", f"{min(times):.2f} s", "", "under 1.5 s", min(times) < 1.5)


def typing(bench):
    text = (bench.root / bench.file).read_text("utf-8")
    parse = min(timeit.repeat(lambda: libcst.parse_module(text), number=1, repeat=bench.options.repeat))
    with Editor(bench) as editor:
        keystrokes = _keystrokes(editor, _PAUSE_S)
        during = list(takewhile(lambda _: not editor.scans_ended, islice(keystrokes, _SAMPLES)))
        editor.wait_for_scan()
        after = list(islice(keystrokes, _SAMPLES))
    for moment, times in (("during", during), ("after", after)):
        work = f"a keystroke to diagnostics, {moment} the scan"
        if times:
            share = _p95(times) / parse
            against = f"{share:.2f} of one libcst parse, {parse * 1000:.0f} ms"
            yield Row(work, _spread(times), against, "at most 0.2", share <= 0.2)
        else:
            yield Row(work, "the scan ended before the first keystroke")


def requests(bench):
    hovers, actions = [], []
    with Editor(bench) as editor:
        for line, column in random.Random(0).choices(_statements(editor.text), k=_SAMPLES):
            position = {"line": line, "character": column}
            document = {"textDocument": editor.document}
            hovers.append(editor.request("textDocument/hover", document | {"position": position}))
            selection = {"range": {"start": position, "end": position}, "context": {"diagnostics": []}}
            actions.append(editor.request("textDocument/codeAction", document | selection))
    for work, times in (("hover", hovers), ("code actions", actions)):
        yield Row(work, _spread(times), "", "p95 under 20 ms", _p95(times) < 0.02)


def memory(bench):
    edits = bench.options.edits
    with Editor(bench) as editor:
        editor.wait_for_scan()
        keystrokes = _keystrokes(editor, 0)
        sizes = []
        for _ in range(4):
            list(islice(keystrokes, edits // 4))
            sizes.append(editor.megabytes())
    measured = ", ".join(f"{size:.0f}" for size in sizes) + " MB after each quarter"
    yield Row(f"{edits:,} edits", measured, "", "flat: within 10% of the first", sizes[-1] <= sizes[0] * 1.1)


def _keystrokes(editor, pause):
    """Types a statement into one method after another, letter by letter, and takes it out. No text comes twice."""
    places, chance = _statements(editor.text), random.Random(0)
    for number in count():
        line, column = chance.choice(places)
        statement = f"y{number} = x.transpose(1, 2).view({number}, -1)"
        yield editor.replace(line, column, column, "; ")
        for typed, letter in enumerate(statement, column):
            time.sleep(pause)
            yield editor.replace(line, typed, typed, letter)
        yield editor.replace(line, column, column + len(statement) + 2, "")


def _statements(text):
    """Where the assignments in `forward` methods start."""
    places, inside = [], False
    for number, line in enumerate(text.split("\n")):
        if definition := re.match(r"\s*(?:def|class) (\w+)", line):
            inside = definition[1].startswith("forward")
        elif inside and (assignment := re.match(r"( +)\w+ = ", line)):
            places.append((number, len(assignment[1])))
    if not places:
        raise SystemExit("the file has no assignment in a `forward` method to type at")
    return places


def _p95(times):
    return sorted(times)[len(times) * 95 // 100]


def _spread(times):
    return f"p95 {_p95(times) * 1000:.0f} ms, median {sorted(times)[len(times) // 2] * 1000:.0f} ms, of {len(times)}"

import random
import time

import pytest

from tensortrail.project.notebooks import Notebook
from tensortrail.syntax.limits import past_limit
from tensortrail.syntax.masking import mask

PIECES = ["a", " ", "#", "(", "\\\\", '\\"', "\\'", "\\\n", "é"]


def literal(rng):
    quote = rng.choice(['"', "'", '"""', "'''"])
    other = "'" if quote[0] == '"' else '"'
    pieces = [*PIECES, other, other * 3] + (["\n", f"{quote[0]}a", f"{quote[:2]}a"] if len(quote) == 3 else [])
    return quote + "".join(rng.choices(pieces, k=rng.randrange(6))) + quote


def test_every_kind_of_string_is_blanked_to_its_own_end():
    rng = random.Random(0)
    for _ in range(2000):
        strings = [literal(rng), literal(rng)]
        text = "x = f({}, {})  # it's\n".format(*strings)
        compile(text, "", "exec")
        blanks = (string[0] + " " * (len(string) - 2) + string[0] for string in strings)
        assert mask(text) == "x = f({}, {})        \n".format(*blanks), text


@pytest.mark.parametrize("piece", ['"', '\\"""\n', "\\'''\n", '"""a""', '"\\', "\\a", "# a\n", "\n", " ", ": ", "a,"])
def test_repetitive_text_takes_linear_time(piece):
    text = "'''" + piece * 50_000
    started = time.process_time()
    for candidate in (text, text[3:]):
        past_limit(mask(candidate))
        Notebook([candidate])
    assert time.process_time() - started < 10  # quadratic time would be minutes

"""Small programs whose faulty lines say `# expect: RULE`. cases/README.md gives the method."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from tests.measure.checking import check
from tests.measure.figures import share

CASES = Path(__file__).parent / "cases"
_PACKAGES = {"torchvision": "0.24.1"}


def sources():
    return {file.stem: file.read_text(encoding="utf-8") for file in sorted(CASES.rglob("*.py"))}


def packages_needed(text):
    """Those whose source the analysis must read. They are not installed, so such a case cannot be run."""
    return [f"{name}=={version}" for name, version in _PACKAGES.items() if name in text]


def forms(source):
    return {"whole": source, "driverless": source.split('if __name__ == "__main__":')[0]}


def markers(text):
    lines = enumerate(text.split("\n"), 1)
    return {(number, rule) for number, line in lines for rule in re.findall(r"# expect: ([\w-]+)", line)}


def unmarked(text):
    return re.sub(r" *# expect: .*", "", text)


def compare(expected, found):
    """The misses and the false alarms, each as a set of (line, rule)."""
    missed, alarms = set(expected), set()
    for finding in found:
        lines = [finding.line] if finding.rule == "noncontiguous-view" else [line for _, line in finding.route]
        matched = expected & {(line, finding.rule) for line in lines}
        missed -= matched
        if not matched:
            alarms.add((finding.line, finding.rule))
    return missed, alarms


def score(folders, verbose):
    hits, totals, alarms = Counter(), Counter(), set()
    for file in sorted(file for folder in folders for file in Path(folder).rglob("*.py")):
        for form, text in forms(file.read_text(encoding="utf-8")).items():
            expected = markers(text)
            missed, unexpected = compare(expected, check_alone(unmarked(text)))
            alarms |= {(file.name, line, rule) for line, rule in unexpected}
            hits[form] += len(expected - missed)
            totals[form] += len(expected)
            for line, rule in sorted(missed) if verbose else ():
                print(f"missed ({form})", f"{file.name}:{line}", rule, sep="\t")
    for name, line, rule in sorted(alarms) if verbose else ():
        print("false alarm", f"{name}:{line}", rule, sep="\t")
    whole, driverless = (share(hits[form], totals[form]) for form in ("whole", "driverless"))
    print(f"cases: found {whole}, without drivers {driverless}, false alarms {len(alarms)}")


def check_alone(text):
    with tempfile.TemporaryDirectory() as root:
        Path(root, "program.py").write_text(text, encoding="utf-8")
        return check(root, "program.py", packages=packages_needed(text))

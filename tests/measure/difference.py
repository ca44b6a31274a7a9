"""How the findings on real packages differ from those of another commit."""

import io
import pickle
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.corpus import FOLDER, unpacked
from tests.measure.checking import check

REPOSITORY = Path(__file__).parents[2]


def show(commit, packages):
    commit = _git("rev-parse", "--verify", f"{commit}^{{commit}}").decode().strip()
    for root in map(unpacked, packages):
        before, after = _findings_at(commit, root), check(root, ".")
        for sign, finding in changes(before, after):
            print(sign, f"{finding.path}:{finding.line}", finding.severity, finding.rule, finding.message, sep="\t")
        print(f"{root.name}: {len(before)} findings at {commit[:7]}, {len(after)} now", flush=True)


def changes(before, after):
    """Those that went, marked "-", and those that came, marked "+". A new wording is no change."""
    old, new = ({(f.path, f.line, f.rule, f.severity): f for f in found} for found in (before, after))
    return [("-", old[key]) if key in old else ("+", new[key]) for key in sorted(old.keys() ^ new.keys())]


def _findings_at(commit, root):
    """Kept, since neither the commit nor the package changes."""
    kept = FOLDER / "findings" / f"{commit}-{root.name}"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as source:
            with tarfile.open(fileobj=io.BytesIO(_git("archive", f"{commit}:server"))) as archive:
                archive.extractall(source, filter="data")
            launch = f"import sys; sys.path.insert(0, {source!r}); from tensortrail.__main__ import main; main()"
            found = check(root, ".", command=[sys.executable, "-P", "-c", launch])
        kept.parent.mkdir(exist_ok=True)
        kept.write_bytes(pickle.dumps(found))
    return pickle.loads(kept.read_bytes())


def _git(*arguments):
    return subprocess.run(["git", *arguments], cwd=REPOSITORY, check=True, stdout=subprocess.PIPE).stdout

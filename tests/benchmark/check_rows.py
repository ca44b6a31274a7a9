"""`--check` against its targets and its peers."""

from tests.benchmark.bench import SCRIPTS, TENSORTRAIL, Row, count_lines
from tests.corpus import unpacked

_SAMPLE_FILES = 12


def cold(bench):
    yield _beside_pyrefly(bench, f"`--check` of {bench.name}, empty cache", bench.cold, 1)


def cached(bench):
    bench.check(".", repeat=1)
    yield _beside_pyrefly(bench, "cached, nothing changed", bench.check("."), 0.15)
    file = bench.root / bench.file
    original = file.read_bytes()
    cost = bench.check(".", before=lambda: file.write_bytes(file.read_bytes() + b"\nchanged = 1\n"))
    file.write_bytes(original)
    yield _beside_pyrefly(bench, f"cached, {bench.file.name} changed", cost, 0.25)


def small(bench):
    file = bench.models[len(bench.models) // 10]
    ours, theirs = bench.check("--no-cache", file), bench.time(bench.torchfix, file)
    work = f"`--check --no-cache` of {file.name} ({count_lines([bench.root / file])} lines)"
    yield Row(work, str(ours), f"TorchFix: {theirs.wall:.2f} s wall", "no slower", ours.wall <= theirs.wall)
    wall = bench.time(TENSORTRAIL, "--version").wall
    yield Row("`--version`", f"{wall * 1000:.0f} ms", "", "100 ms", wall <= 0.1)


def peers(bench):
    yield Row("pyrefly, default checks", str(bench.pyrefly))
    yield Row("ruff, no cache", str(bench.time(SCRIPTS / "ruff", "check", "--no-cache", "--isolated", ".")))
    files = sorted(bench.root.rglob("*.py"))
    sample = files[:: max(len(files) // _SAMPLE_FILES, 1)]
    ours, theirs = bench.check("--no-cache", *sample), bench.time(bench.torchfix, *sample, repeat=1)
    against = f"{ours.cpu / theirs.cpu:.2f} of TorchFix's {theirs.cpu:.1f} s CPU"
    yield Row(f"a sample of {len(sample)} files ({count_lines(sample):,} lines), no cache", str(ours), against)


def large(bench):
    root = unpacked(bench.options.large)
    lines = count_lines(root.rglob("*.py"))
    one, two = (bench.check("--jobs", jobs, ".", cwd=root, before=bench.empty_cache, repeat=1) for jobs in (1, 2))
    ratio = (two.cpu / lines) / (bench.cold.cpu / bench.lines)
    megabytes, speedup = max(one.megabytes, two.megabytes), one.wall / two.wall
    work = f"{root.name} ({lines:,} lines), empty cache"
    yield Row(work, str(two), f"{ratio:.2f} of {bench.name}'s CPU time per line", "at most 1.5", ratio <= 1.5)
    yield Row("the same, largest process", f"{megabytes:.0f} MB", "", "under 1 GB", megabytes < 1000)
    yield Row("the same, one process", str(one), f"two are {speedup:.2f} times as fast", "at least 1.7", speedup >= 1.7)
    yield Row("the same, cached", str(bench.check(".", cwd=root)))


def _beside_pyrefly(bench, work, cost, share):
    ratio = cost.cpu / bench.pyrefly.cpu
    return Row(
        work, str(cost), f"{ratio:.2f} of pyrefly's {bench.pyrefly.cpu:.2f} s CPU", f"at most {share}", ratio <= share
    )

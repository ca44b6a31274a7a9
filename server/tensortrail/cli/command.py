"""`--check` and `--explain`, from the options to the exit status."""

import os
import sys
from argparse import Namespace
from importlib import import_module
from pathlib import Path
from typing import TextIO

from tensortrail.cli.arguments import UsageError
from tensortrail.cli.baseline import Baseline, check_replaceable, write_baseline
from tensortrail.cli.checker import Checker
from tensortrail.cli.documents import Document, Documents, relative
from tensortrail.cli.fixing import Fixer
from tensortrail.cli.formats import Listing
from tensortrail.cli.projects import Projects
from tensortrail.cli.summary import summary
from tensortrail.cli.terminal import counted, printable, tell, wants_colour, write
from tensortrail.findings import Finding
from tensortrail.project.cell_findings import citing_cells
from tensortrail.project.discovery import resolved
from tensortrail.project.settings import SettingsError, one_of

CLEAN, FINDINGS, TROUBLE = 0, 1, 2


def run(options: Namespace) -> int:
    try:
        return _check(options) if options.check else _explain(options.explain)
    except (UsageError, SettingsError, OSError) as error:
        tell(f"error: {error}")
    except Exception:
        from traceback import format_exc

        _tell_of_faults([format_exc()])
    return TROUBLE


def _explain(rule: str) -> int:
    from tensortrail.cli.manual import pages

    manual = pages()
    write(sys.stdout, manual[one_of(rule, manual, "rule")])
    return CLEAN


def _check(options: Namespace) -> int:
    documents = Documents()
    stdin = resolved(options.stdin_filename) if options.stdin_filename else None
    paths = [stdin] if stdin else [_existing(path) for path in options.paths or [os.curdir]]
    if stdin:
        documents.unsaved[stdin] = _read_stdin(stdin)
    if options.write_baseline:
        check_replaceable(Path(options.write_baseline))
    baseline = Baseline(Path(options.baseline)) if options.baseline and not options.write_baseline else None
    projects = Projects(paths, options)
    files = projects.files_under(paths)
    if not files:
        tell("warning: there are no Python files or notebooks to check, or all are excluded")
    checker = Checker(files, projects, documents, baseline, use_cache=not options.no_cache, processes=options.jobs)
    fixer = Fixer(checker, paths, unsafe=options.unsafe_fixes) if options.fix or options.diff else None
    checker.check(files)
    findings = checker.findings()

    if options.write_baseline:
        write_baseline(Path(options.write_baseline), findings, documents)
        tell(f"Recorded {counted(len(findings), 'finding')} in {options.write_baseline}.")
        findings = []
    elif fixer and options.diff:
        fixer.fix()
        _show_diff(fixer, documents)
    elif fixer:
        fixer.fix()
        if stdin:
            write(sys.stdout, documents[stdin].data)
        else:
            fixer.save()
        findings = checker.findings()
        _show(findings, checker, paths, options, sys.stderr if stdin else sys.stdout, fixer.fixed.total())
    else:
        _show(findings, checker, paths, options, sys.stdout, fixed=0)

    _tell_of_faults(list(checker.faults))
    if checker.faults or (fixer and fixer.failed):
        return TROUBLE
    return FINDINGS if any(options.fail_on == "warning" or f.severity == "error" for f in findings) else CLEAN


def _existing(path: str) -> Path:
    if not os.path.lexists(path):
        raise UsageError(f"`{path}` does not exist")
    return resolved(path)


def _read_stdin(path: Path) -> Document:
    if os.path.isdir(path):
        raise UsageError(f"--stdin-filename must name a file, and `{relative(path)}` is a folder")
    return Document(path, sys.stdin.buffer.read())


def _show(
    findings: list[Finding], checker: Checker, paths: list[Path], options: Namespace, stream: TextIO, fixed: int
) -> None:
    render = import_module(f"tensortrail.cli.formats.{options.output_format}").render
    findings = [citing_cells(finding, checker.documents.name_line) for finding in findings]
    write(stream, render(Listing(findings, checker.documents, paths, colour=wants_colour(stream))))
    gaps = checker.gaps()
    for gap in gaps if options.verbose else ():
        place = f"{relative(gap.path)}, {checker.documents.name_line(gap.path, gap.line)}"
        tell(f"{place}: {gap.name} was only partly followed: {gap.reason}")
    if options.output_format in ("full", "concise"):
        for line in summary(findings, checker.files, fixed, len(gaps), is_verbose=options.verbose):
            tell(line)


def _show_diff(fixer: Fixer, documents: Documents) -> None:
    from tensortrail.cli.diffs import for_terminal, patch

    diff = b"".join(patch(relative(path), old, documents[path].data) for path, old in sorted(fixer.originals.items()))
    write(sys.stdout, for_terminal(diff) if sys.stdout.isatty() else diff)
    tell(f"Would fix {counted(fixer.fixed.total(), 'finding')} in {counted(len(fixer.originals), 'file')}.")


def _tell_of_faults(faults: list[str]) -> None:
    if faults:
        write(sys.stderr, "".join(printable(line) + "\n" for fault in sorted(faults) for line in fault.splitlines()))
        tell("error: the above is a fault in tensortrail, not in the code that it checked")

"""Checks many small projects in one run of the command, which spares starting it for each."""

from dataclasses import replace

from tests.measure.checking import check


def write_projects(root, projects):
    """`projects` holds each one's texts by path, under the name of its folder."""
    for name, texts in projects.items():
        for path, text in {"pyproject.toml": "", **texts}.items():
            (root / name / path).parent.mkdir(parents=True, exist_ok=True)
            (root / name / path).write_text(text, encoding="utf-8")


def check_projects(root, names, *options, packages=()):
    """The findings of each project, with paths from its own folder."""
    found = {name: [] for name in names}
    for finding in check(root, *options, *names, packages=packages):
        name, _, path = finding.path.partition("/")
        route = frozenset((place.removeprefix(f"{name}/"), line) for place, line in finding.route)
        found[name].append(replace(finding, path=path, route=route))
    return found

"""Writes docs/rules from the rules' docstrings: `python -m tests.cli.rule_pages`."""

from tensortrail.cli.manual import pages
from tests.cli.harness import REPOSITORY

FOLDER = REPOSITORY / "docs" / "rules"
_NOTICE = "<!-- Generated from docstrings by `python -m tests.cli.rule_pages`. -->\n"


def generated():
    """Each file's text, by its name."""
    manual = dict(sorted(pages().items()))
    index = (
        "# Rules\n\n`tensortrail --explain RULE` shows the same pages.\n\n| Rule | Default | Finds |\n|---|---|---|\n"
    )
    for name, page in manual.items():
        _, summary, state, *_ = page.split("\n\n")
        index += f"| [{name}]({name}.md) | {state.split()[0].lower()} | {' '.join(summary.split())} |\n"
    return {f"{name}.md": _NOTICE + text for name, text in (manual | {"README": index}).items()}


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for stale in FOLDER.glob("*.md"):
        stale.unlink()
    for name, text in generated().items():
        (FOLDER / name).write_text(text, "utf-8", newline="\n")

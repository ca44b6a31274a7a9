"""The rules' manual pages, as files that a diagnostic can link to."""

from functools import cache

from platformdirs import user_cache_path

from tensortrail.project.atomic import write_atomically
from tensortrail.rules.catalogue import RULES


@cache
def page_uri(rule: str) -> str | None:
    if rule not in RULES:
        return None
    file = user_cache_path("tensortrail", appauthor=False).absolute() / "rules" / f"{rule}.md"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, f"# {rule}\n\n{RULES[rule].doc}\n".encode(), durable=False)
    except OSError:
        return None
    return file.as_uri()

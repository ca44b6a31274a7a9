"""How the analysis names a place in the source."""

from typing import NamedTuple

from tensortrail.syntax.definitions import Definition


class Site(NamedTuple):
    """A node by its ordinal, which holds wherever its definition moves."""

    definition: Definition
    node: int

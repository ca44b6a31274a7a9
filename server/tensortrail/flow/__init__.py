"""The abstract interpreter: scopes, branches, loops, calls and objects. It knows no rule, and no class of torch.

Importing a module enters its handlers in the machine's tables.
"""

from tensortrail.flow import calls, control, reflection  # noqa: F401

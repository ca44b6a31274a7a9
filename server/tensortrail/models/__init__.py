"""The classes and functions of torch that hold, or call back into, the user's code. Importing one plugs it in."""

from tensortrail.models import autograd, callbacks, loading, modules, optimisers  # noqa: F401

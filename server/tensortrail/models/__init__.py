"""The classes and functions of libraries that hold, move or call the user's objects. Importing one plugs it in."""

from tensortrail.models import (  # noqa: F401
    accelerating,
    autograd,
    callbacks,
    distributions,
    environments,
    huggingface,
    loading,
    modules,
    optimisers,
)

"""What torch, torch.nn, NumPy and einops do to values. Importing a family enters it in the operator table."""

from tensortrail.library import (  # noqa: F401
    arrays,
    combining,
    cutting,
    elementwise,
    factories,
    images,
    indexing,
    inspection,
    losses,
    moving,
    patterns,
    products,
    reductions,
    reordering,
    reshaping,
    selecting,
    sequences,
)

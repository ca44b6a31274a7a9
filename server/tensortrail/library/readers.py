"""Library code whose results we do not model, but which neither changes nor hands back what it is given."""

from tensortrail.values.objects import Arguments

# They turn each argument into an array, and give a new array or a number, never a tensor.
NUMPY_CONVERTERS = frozenset(
    "array stack concatenate vstack hstack column_stack unique allclose array_equal median percentile quantile "
    "histogram bincount corrcoef cov dot outer count_nonzero linalg.norm save savez savetxt".split()
)
_NUMPY_READERS = NUMPY_CONVERTERS | frozenset(
    "sum mean prod max min amax amin std var any all argmax argmin argsort sort cumsum where nonzero clip round abs "
    "exp log sqrt square isnan isfinite isclose maximum minimum matmul shape ndim size testing.assert_allclose".split()
)
ARRAY_READERS = frozenset(
    "tolist tobytes item max min argmax argmin argsort std var any all prod cumsum round clip nonzero dot".split()
)
PLAIN_ATTRIBUTES = frozenset("size dtype nbytes itemsize requires_grad is_leaf grad_fn layout".split())
_BUILTIN_READERS = "print repr format str len int float bool abs sum round range isinstance type hasattr id"
_READERS = frozenset(
    [*(f"builtins.{name}" for name in _BUILTIN_READERS.split()), *(f"numpy.{name}" for name in _NUMPY_READERS)]
) | {"torch.save", "torch.is_tensor", "copy.deepcopy", "pickle.dump", "pickle.dumps", "cv2.imwrite"}
_READING_PACKAGES = ("logging.", "math.", "matplotlib.", "seaborn.", "sklearn.metrics.", "torch.testing.", "wandb.")


def only_reads(name: str, arguments: Arguments) -> bool:
    if name.startswith("numpy.") and ("out" in arguments.keywords or len(arguments.positional) > _inputs_of(name)):
        return False
    return name in _READERS or name.startswith(_READING_PACKAGES)


def _inputs_of(name: str) -> int:
    """One more positional argument could be the array to write the result to."""
    short = name.removeprefix("numpy.")
    if short in ("abs", "exp", "log", "sqrt", "square", "isnan", "isfinite"):
        return 1
    return 3 if short in ("where", "clip", "savetxt", "savez") else 2

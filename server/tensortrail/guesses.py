"""Every guess that rests on a name the user chose. Each can lead to a warning, or to silence, but never to an error.

docs/analysis.md lists them. Ancestry and dataflow come first wherever they tell.
"""

import re

_BATCH_SIZE = re.compile(r"_?(?:B|bs|bsz|(?:n_|num_)?batch(?:_?size)?)")
_MODEL = re.compile(r"(?:\w*_)?(?:model|net|network)|net[A-Z]")
_EXPECTS_FAILURE = re.compile(r"raises|assertRaises\w*|suppress")


def is_batch_size(name: str) -> bool:
    return _BATCH_SIZE.fullmatch(name) is not None


def is_batch_label(label: str, position: int) -> bool:
    """In an einsum or einops pattern, or a jaxtyping annotation."""
    return label in ("B", "batch", "bs") or (label == "b" and position == 0)


def is_model(name: str) -> bool:
    return _MODEL.fullmatch(name) is not None


def is_device(name: str) -> bool:
    return "dev" in name.lower()


def is_dtype(name: str) -> bool:
    return "type" in name.lower()


def collates(name: str) -> bool:
    return "collat" in name.lower()


def expects_failure(name: str) -> bool:
    return _EXPECTS_FAILURE.fullmatch(name) is not None


def is_private(name: str) -> bool:
    return name.startswith("_") and name != "__call__"


def resemblance(module: str, name: str) -> int:
    """As `bert` resembles `BertModel`."""
    squashed = module.rpartition(".")[2].replace("_", "")
    return len(squashed) * name.lower().replace("_", "").startswith(squashed)


def is_telling(name: str) -> bool:
    """Whether renaming it could change a warning, privacy aside."""
    return any(guess(name) for guess in (is_batch_size, is_model, is_device, is_dtype, collates, expects_failure))

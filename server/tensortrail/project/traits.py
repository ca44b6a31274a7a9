"""What a definition may do, judged by its words alone."""

import re

from tensortrail.syntax.definitions import Definition, per_definition

# Traits, as bits.
VIEWS = 1
OPEN_VIEWS = 2  # has a view that a caller could break
STRIDES = 4  # may make a strided tensor
HOST = 8  # may make a host tensor or an unmoved layer, or needs a host tensor
SOFTMAX = 16  # has one whose dim is not plainly the last
MOVES = 32
OPEN_HOST = 64  # as HOST, where a caller could be affected: it does not just return numbers

_NAME = re.compile(r"[\w.]+")
_STRIDING = frozenset(
    "permute transpose swapaxes swapdims movedim moveaxis t T mT mH adjoint expand expand_as broadcast_to "
    "broadcast_tensors narrow select chunk split split_with_sizes tensor_split unbind unfold einsum rearrange "
    "Rearrange repeat meshgrid channels_last channels_last_3d batch_first".split()
)
_FACTORIES = frozenset(
    "zeros ones empty full rand randn normal randint randperm arange linspace logspace eye tensor as_tensor "
    "asarray scalar_tensor hann_window hamming_window blackman_window kaiser_window tril_indices triu_indices "
    "fftfreq generate_square_subsequent_mask".split()
)
_ON_THE_HOST = frozenset(
    "cpu numpy from_numpy DataLoader pack_padded_sequence FloatTensor LongTensor DoubleTensor IntTensor "
    "BoolTensor ByteTensor".split()
)
_HOST_CALLS = ("Tensor(", "torch.load(", "pickle.load", "np.array(", "np.asarray(", '"cpu"', "'cpu'", "cuda:")
_FACTORY = re.compile(rf"(?<![\w.])(?!np\.|numpy\.|jnp\.|tf\.|random\.|self\.)(?:\w+\.)*(?:{'|'.join(_FACTORIES)})\(")
_REGISTERED = re.compile(r"(?:Parameter\(|Buffer\(|register_buffer\([^,]*,)\s*$")
_MOVED_AT_ONCE = re.compile(r"\.(?:cuda\(|type_as\(|to\([^()]*device)")
_BRACKET = re.compile(r"[()]")
_SLICES = re.compile(r":\s*,|,\s*(?::|\.\.\.)|\.\.\.\s*,|::")
_VIEW = re.compile(r"\.view(?:_as)?\b(\([^()]*\))?")
_OF_OWN_STATE = re.compile(r"self\.\w+$")
_ADDS_AXES = re.compile(r"\((?:\s*[\w.-]+\s*,)?(?:\s*1\s*,?)+\)|\(\s*1\s*,\s*[\w.-]+(?:\s*,\s*1)*\s*\)")
_STRAY_LAYERS = {
    "__init__": re.compile(
        r"self\.\w+\s*=\s*[\[{][^=]*?\b[A-Z]\w*\(|self\.(\w+)\s*=\s*(?:\[\]|\{\})(?s:.*)self\.\1(?:\.append\(|\[.*\]\s*=)\s*(?!dict\()"
    ),
    "forward": re.compile(r"\bnn\.[A-Z]\w*\(|=\s*[A-Z]\w*\([^()]*\)\s*\n"),
}
_RETURNS_NUMBERS = re.compile(r"->\s*(?:int|float|bool|str|[lL]ist|[tT]uple|Union|Optional|torch\.dtype|[\[\], |.])++:")
_SOFTMAX = re.compile(r"[sS]oftm(?:ax|in)\w*(?:\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\))?")
_LAST_DIM = re.compile(r"(?:dim\s*=\s*|^|,\s*)-1\s*(?:,|$)")
_LONGEST_SEARCHED = 20_000


@per_definition
def names_in(definition: Definition) -> tuple[str, ...]:
    """Its dotted names. One that follows a call or a subscript starts with a dot."""
    return tuple(dict.fromkeys(_NAME.findall(definition.code)))


@per_definition
def own_traits(definition: Definition) -> int:
    code = definition.code
    words = frozenset(".".join(names_in(definition)).split("."))
    stray_layers = _STRAY_LAYERS.get(definition.name) if len(code) < _LONGEST_SEARCHED else None
    is_on_host = (
        not words.isdisjoint(_ON_THE_HOST)
        or any(call in (definition.text if "(" not in call else code) for call in _HOST_CALLS)
        or (not words.isdisjoint(_FACTORIES) and _makes_host_tensor(code))
        or (stray_layers is not None and stray_layers.search(code) is not None)
    )
    is_doubtful = "oftm" in code and any(not _LAST_DIM.search(found[1] or "") for found in _SOFTMAX.finditer(code))
    return (
        (_view_traits(code) if ".view" in code else 0)
        | STRIDES * (not words.isdisjoint(_STRIDING) or _SLICES.search(code) is not None)
        | HOST * is_on_host
        | OPEN_HOST * (is_on_host and ("numpy" in words or not _RETURNS_NUMBERS.search(code)))
        | SOFTMAX * is_doubtful
        | MOVES * (not words.isdisjoint(("to", "cuda", "device")))
    )


def _view_traits(code: str) -> int:
    traits = 0
    for view in _VIEW.finditer(code):
        start = view.start()
        if not code.endswith(".contiguous()", 0, start) and not _ADDS_AXES.fullmatch(view[1] or ""):
            traits |= VIEWS if _OF_OWN_STATE.search(code, max(start - 60, 0), start) else VIEWS | OPEN_VIEWS
    return traits


def _makes_host_tensor(code: str) -> bool:
    for factory in _FACTORY.finditer(code):
        depth, end = 1, factory.end()
        for bracket in _BRACKET.finditer(code, factory.end(), factory.end() + 2000):
            depth, end = depth + (1 if bracket[0] == "(" else -1), bracket.end()
            if not depth:
                break
        arguments = code[factory.end() : end]
        is_placed = "device" in arguments or "**" in arguments or _MOVED_AT_ONCE.match(code, end)
        if not is_placed and not _REGISTERED.search(code, max(factory.start() - 80, 0), factory.start()):
            return True
    return False

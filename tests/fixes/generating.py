"""Small projects that mix each fault with early returns, optional arguments, aliases, stores and writes."""

from dataclasses import dataclass
from textwrap import indent

from tests.analysis.harness import IMPORTS

HEADER = IMPORTS + 'import importlib, operator\nDEVICE = "cuda" if torch.cuda.is_available() else "cpu"\n'
STRIDED = "torch.arange(6.0).view(2, 3)"
# The same values, laid out so that the view works. It shows what the program was meant to do.
VIEWABLE = "torch.tensor([[0.0, 3.0], [1.0, 4.0], [2.0, 5.0]]).t()"


@dataclass(frozen=True)
class Project:
    name: str
    library: str
    script: str  # it leaves what it computed in `result`
    is_plain: bool  # nothing in it stands against a fix


# Each statement names the shared result `v`, and its source `x`.
READS = ["total = v.sum()", "print(v[0], len(v))", "total = (v * 2).mean()", "w = v[1:]; total = w.sum()"]
ALIASES = [
    "v = v[:]",
    "w = v; v = w",
    "v = (v, 1)[0]",
    "(v,) = [v]",
    "v = v if flag else v[:]",
    "v = {'k': v}['k']",
    "v = next(iter([v]))",
    "v = (lambda: v)()",
    "v = v.reshape(2, 3).reshape(-1)",
    "v = operator.itemgetter(slice(None))(v)",
    "for w in (v, v[:]):\n    v = w",
    "v = min([v], key=len)",
    "v = [w for w in [v] if flag or True][0]",
]
WRITES = [
    "v[0] = 9",
    "v += 1",
    "x[0, 0] = 9",
    "x *= 2",
    "if flag:\n    v[1] = 9",
    "def poke():\n    v[2] = 9\npoke()",
    "list(map(lambda part: part.__iadd__(1), [v]))",
    "operator.setitem(v, 0, 9)",
    "for _ in range(flag + 2):\n    v[0] += 1",
    "try:\n    v[0] = 9\nfinally:\n    pass",
    "box.kept = v",
    "box.items.append(v)",
    "box.table['v'] = v",
    "global KEPT\nKEPT = v",
    "box.later = lambda: operator.setitem(v, 0, 9)",
]
TENSOR_WRITES = ["F.relu(v.neg_(), True)", "F.threshold(v, 3, 0, flag)", "torch.ones(6, out=v)", "v.data.zero_()"]
TENSOR_WRITES += ["nn.init.zeros_(v)", "box.kept = nn.Parameter(v, False)", "v.numpy()[0] = 9", "v.real[0] = 9"]
ARRAY_WRITES = ["v.sort()", "v.fill(9)", "np.copyto(v, 9)", "v.flat[0] = 9", "np.exp(v, v)", "np.asarray(v)[0] = 9"]
CALLER_USES = {
    "print(v.sum())": True,
    "": True,
    "v[0] = 7": False,
    "x[0, 1] = 7": False,
    "v *= 3": False,
    "box.kept = v": False,
}
BOX = "class Box:\n    kept = later = None\nbox = Box(); box.items = []; box.table = {}\n"
AFTERWARDS = """\
for kept in (box.kept, box.table.get("v"), getattr(importlib.import_module("{name}_lib"), "KEPT", None), *box.items):
    if kept is not None:
        operator.setitem(kept, 1, 5)
if box.later:
    box.later()
"""


def sharing(rng, name):
    """A view, or an array, whose memory may be written to."""
    is_view = rng.random() < 0.5
    made, source = ("x.t().view(-1)", STRIDED) if is_view else ("x.view(-1).numpy()", f"{STRIDED}.to(DEVICE)")
    harms = ALIASES + WRITES + (TENSOR_WRITES if is_view else ARRAY_WRITES)
    lines = rng.sample(READS, rng.randrange(3)) + rng.sample(harms, rng.choice([0, 0, 1, 1, 2, 3]))
    rng.shuffle(lines)
    guard = rng.choice(["", "if x is None:\n    return None\n"])
    body = "\n".join([f"{guard}v = {made}", *lines, "return v"])
    use, is_hidden = rng.choice(list(CALLER_USES)), rng.random() < 0.25
    callee = f'importlib.import_module("{name}_lib").{name}' if is_hidden else name
    script = f"from {name}_lib import {name}\n{BOX}x = {source}\nv = {callee}(x, box, {rng.random() < 0.7})\n{use}\n"
    script += AFTERWARDS.format(name=name) * (not set(lines) <= set(READS)) + "result = x.tolist(), v.tolist()\n"
    is_plain = CALLER_USES[use] and set(lines) <= set(READS) and (is_view or not is_hidden)
    return Project(name, f"def {name}(x, box, flag=False):\n{indent(body, '    ')}\n", script, is_plain)


FACTORIES = {
    "z = torch.ones(3)": True,
    "z = torch.rand(3)": True,
    "z = torch.FloatTensor([1, 2, 3])": True,
    "z = torch.rand(3, generator=torch.Generator().manual_seed(1))": True,
    "array = np.ones(3, dtype='f')\nz = torch.from_numpy(array)\narray[0] = 5": False,
    "z = torch.ones(3)\nz.to(x.device)": False,
    "z = torch.full((3,), 1e5)\nz.to(x.half())": False,
    "z = SHIFT\nSHIFT.to(x.device)": False,
    "z = torch.ones(3, requires_grad=True)": True,
}
OTHER_NAMES = [
    "for row in rows:\n    last = self.layer(row)",
    "last = None\nfor row in rows:\n    last = self.layer(row)",
    "spare = x * 2\ndel spare",
    "lengths = lengths.cpu()",
    "card = torch.device('cuda')",
    "if extra is not None:\n    extra.size(0)",
    "is_wide = extra is not None and extra.size(0) > 1",
]
IN_BETWEEN = [
    "if extra is None:\n    return z",
    "if not rows:\n    return z + torch.ones(3)",
    "if flag:\n    if extra is None:\n        return z",
    "x = x.to(self.layer.weight.device)",
    "self.kept = z",
    "seen = np.sum(np.array(z.tolist()))",
    "if not flag:\n    return z.detach().numpy()",
]
MIXES = {
    "return x + z": True,
    "return torch.cat([x, z[None]])": True,
    "return self.layer(x) * z": True,
    "return z if extra is None else extra * z": False,
    "return (z + x if flag else z) + 1": False,
    "for row in rows:\n    z = z + row\nreturn z": False,
    "if torch.cuda.is_available():\n    return z + torch.ones(3, device='cuda')\nreturn z + 1": False,
    "try:\n    z = z.clone()\n    z = z * 2\n    z = z + x\nexcept Exception:\n    pass\nreturn z": False,
}
MODULE = """\
SHIFT = torch.ones(3)
class {name}(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 3)
    def forward(self, x, rows, lengths, extra=None, flag=False):
        x.size(0)
{body}
"""


def mixing(rng, name):
    """A host tensor that meets a module's input."""
    factory, mix = rng.choice(list(FACTORIES)), rng.choice(list(MIXES))
    before, between = (rng.sample(lines, rng.choice([0, 0, 1, 2])) for lines in (OTHER_NAMES, IN_BETWEEN))
    body = indent("\n".join([*before, factory, *between, mix]), " " * 8)
    given = rng.choice(["[]", "[x[0]]"]), rng.choice(["None", "x[0]"]), rng.choice(["True", "False"])
    hidden = f'getattr(importlib.import_module("{name}_lib"), "{name}".strip("?"))'
    made = f"{name if rng.random() < 0.6 else hidden}()"
    script = f"from {name}_lib import {name}\nx = torch.ones(2, 3, device=DEVICE)\n"
    script += f"out = {made}.to(DEVICE)(x, {given[0]}, torch.tensor([3, 2]), {given[1]}, {given[2]})\n"
    script += "result = out.tolist(), str(out.dtype)\nplace = str(getattr(out, 'device', ''))\n"
    is_plain = FACTORIES[factory] and MIXES[mix] and not between
    return Project(name, MODULE.format(name=name, body=body), script, is_plain)


SCORES = {
    "x = x.reshape(-1, 4)": True,
    "x = x.reshape(-1)": True,
    "rows, columns = x.reshape(-1, 4).shape": False,
    "x = x.reshape(1, 2, 3, 4)": False,
    "x = x.reshape(2, 3, 4)": False,
    "if flag:\n    x = x.reshape(-1, 4)": False,
    "for _ in range(flag):\n    x = x.reshape(-1, 4)": False,
    "x = x.reshape(-1, 4) + extra": False,
    "if x.dim() != 2 and flag:\n    return x": False,
}


def normalising(rng, name):
    """A softmax with no `dim`, which is meant for the last axis."""
    prepare = rng.choice(list(SCORES))
    after = rng.choice(["", "if p.dim() != 2:\n    return p\nrows, columns = x.shape\n"])
    body = indent(f"{prepare}\np = F.softmax(x)\n{after}return p", "    ")
    given = rng.choice(["24", "6, 4", "2, 3, 4", "1, 2, 3, 4"]), rng.choice(["0", "torch.ones(2, 1, 1)"])
    script = f'x = torch.arange(24.0).view({given[0]})\nlibrary = importlib.import_module("{name}_lib")\n'
    script += f"result = library.{name}(x, {given[1]}, {rng.random() < 0.5}).tolist()\n"
    return Project(name, f"def {name}(x, extra, flag):\n{body}\n", script, SCORES[prepare])

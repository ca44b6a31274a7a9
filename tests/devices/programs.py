"""Faulty programs, each with how the titles of the fixes that it must be offered begin."""

_DEVICE = 'device = torch.device("cuda" if torch.cuda.is_available() else "cpu")\n'
CREATE, MOVE_IT, OPERAND, ELEMENTS = "Create it with `device=", "Move it with", "Move the operand", "Move the elements"
BUFFER, ASSIGN, MAP, TO_HOST = "Register it as a buffer", "Assign the result", "Load it with", "Move it to the CPU"


def _script(*lines):
    return _DEVICE + "".join(f"{line}\n" for line in ("x = torch.rand(2, 3, device=device)", *lines))


def _model(forward, init=()):
    lines = [
        "class Model(nn.Module):",
        "    def __init__(self):",
        "        super().__init__()",
        "        self.layer = nn.Linear(3, 3)",
        *(f"        {line}" for line in init),
        "    def forward(self, rows):",
        *(f"        {line}" for line in forward),
    ]
    return _script(*lines, "model = Model().to(device)", "result = model(x)")


_ON_DISK = ("import io, pickle", "disk = io.BytesIO()")

PROGRAMS = {
    "factory in a script": ([CREATE, OPERAND], _script("bias = torch.ones(3)", "result = x + bias")),
    "factory in forward": ([CREATE, OPERAND], _model(["return torch.cat([rows, torch.zeros(2, 1)], dim=1)"])),
    "factory over several lines": (
        [CREATE],
        _model(["ramp = torch.arange(", "    3,  # one a column", "    dtype=rows.dtype,", ")", "return rows * ramp"]),
    ),
    "factory in a comprehension": ([CREATE], _model(["return torch.stack([row + torch.ones(3) for row in rows])"])),
    "factory in a helper": (
        [CREATE],
        _script(
            "def causal(like):",
            "    return torch.ones(like.shape).tril().bool()",
            "result = x.masked_fill(causal(x), 0.0)",
        ),
    ),
    "factory with a later host use": (
        [CREATE, OPERAND],
        _script("bias = torch.ones(3)", "result = x + bias", "logged = bias.numpy()"),
    ),
    "factory that names the host": ([OPERAND], _script("bias = torch.ones(3, device='cpu')", "result = x + bias")),
    "leaf that needs its gradient": (
        [CREATE],
        _script(
            "weight = torch.ones(3, requires_grad=True)", "(x * weight).sum().backward()", "result = weight.grad + 1"
        ),
    ),
    "two factories": ([CREATE], _model(["return rows * torch.ones(3) + torch.eye(3)[:2]"])),
    "host accumulator": ([CREATE], _script("total = torch.zeros(3)", "for row in x:", "    total += row")),
    "scalar accumulator": ([CREATE], _script("total = torch.tensor(0.0)", "total += x.sum()")),
    "recurrent state": (
        [CREATE],
        _model(["state = torch.zeros(1, 4)", "return self.rnn(rows, state)[0]"], ["self.rnn = nn.GRU(3, 4)"]),
    ),
    "pair of recurrent states": (
        [CREATE],
        _model(
            ["hidden = torch.zeros(1, 4)", "cell = torch.zeros(1, 4)", "return self.rnn(rows, (hidden, cell))[0]"],
            ["self.rnn = nn.LSTM(3, 4)"],
        ),
    ),
    "random factory": ([MOVE_IT, CREATE], _model(["noise = torch.randn(2, 3)", "return rows + noise"])),
    "random factory with a method": ([MOVE_IT], _model(["return rows * torch.rand(2, 3).round()"])),
    "legacy factory": ([MOVE_IT], _model(["scale = torch.FloatTensor([1, 2, 3])", "return rows * scale"])),
    "legacy index": ([MOVE_IT], _script("result = x.index_select(0, torch.LongTensor([1]))")),
    "tensor from numpy": ([OPERAND], _script("scale = torch.from_numpy(np.ones(3))", "result = x * scale")),
    "tensor attribute": ([BUFFER], _model(["return rows * self.scale"], ["self.scale = torch.ones(3) / 2"])),
    "annotated attribute": ([BUFFER], _model(["return rows @ self.mix"], ["self.mix: torch.Tensor = torch.eye(3)"])),
    "layers in a list": (
        ["Use `nn.ModuleList`"],
        _model(
            ["for block in self.blocks:", "    rows = block(rows)", "return rows"],
            ["self.blocks = [nn.Linear(3, 3) for _ in range(2)]"],
        ),
    ),
    "layers appended to a list": (
        ["Use `nn.ModuleList`"],
        _model(
            ["return self.blocks[0](rows)"],
            ["self.blocks = []", "for _ in range(2):", "    self.blocks.append(nn.Linear(3, 3))"],
        ),
    ),
    "layers in a dict": (
        ["Use `nn.ModuleDict`"],
        _model(["return self.heads['box'](rows)"], ["self.heads = {'box': nn.Linear(3, 4)}"]),
    ),
    "layer built in forward": ([MOVE_IT], _model(["return nn.Linear(3, 1)(rows)"])),
    "model not moved": ([MOVE_IT], _script("model = nn.Linear(3, 1)", "result = model(x)")),
    "batch not moved": ([OPERAND], _script("model = nn.Linear(3, 1).to(device)", "result = model(torch.ones(2, 3))")),
    "dropped move": ([ASSIGN], _script("bias = torch.ones(3)", "bias.to(device)", "result = x + bias")),
    "dropped move and cast": (
        [ASSIGN],
        _script("bias = torch.ones(3)", "bias.to(device, torch.float64)", "result = x + bias"),
    ),
    "loaded tensor": (
        [MAP],
        _script(
            *_ON_DISK, "torch.save(torch.ones(1, 3), disk)", "disk.seek(0)", "result = torch.cat([x, torch.load(disk)])"
        ),
    ),
    "unpickled tensor": (
        [OPERAND],
        _script(*_ON_DISK, "old = pickle.loads(pickle.dumps(torch.ones(1, 3)))", "result = torch.cat([x, old])"),
    ),
    "operand that is an expression": ([OPERAND], _script("bias = torch.ones(3)", "result = x + -bias * 2")),
    "operand by keyword": (
        [OPERAND],
        _script("labels = torch.tensor([0, 2])", "result = F.cross_entropy(x, target=labels)"),
    ),
    "host tensor under a mask": (
        [CREATE, OPERAND],
        _script("places = torch.arange(2)", "result = places[x[:, 0] > 0]"),
    ),
    "list of parts": (
        [ELEMENTS],
        _script("parts = [x]", "parts.append(torch.ones(1, 3))", "result = torch.cat(parts)"),
    ),
    "list that starts on the host": (
        [ELEMENTS],
        _script("parts = [torch.ones(3)]", "for row in x:", "    parts.append(row)", "result = torch.stack(parts)"),
    ),
    "numpy method": ([TO_HOST], _model(["return self.layer(rows).detach().numpy()"])),
    "numpy function": ([TO_HOST], _script("result = np.asarray(x * 2)")),
    "numpy array of a list": ([TO_HOST], _script("sums = [row.sum() for row in x]", "result = np.array(sums)")),
    "assignment into an array": ([TO_HOST], _script("table = np.zeros((2, 3))", "table[0] = x[0] + 1")),
    "lengths of a packed sequence": (
        [TO_HOST],
        _script(
            "lengths = torch.tensor([2, 1, 1], device=device)",
            "result = nn.utils.rnn.pack_padded_sequence(x, lengths).data",
        ),
    ),
}

"""`mixed-devices` and `host-only-call`: what is reported, and the look-alikes that are not."""

import pytest

from tests.analysis.harness import check

PROGRAMS = {
    "two certain devices": "torch.cat([torch.zeros(2), torch.zeros(2).cuda()])  # error: mixed-devices",
    "other accelerators": "torch.zeros(2, device='mps') + torch.zeros(2)  # error: mixed-devices",
    "only where a GPU exists": """
        device = "cuda" if torch.cuda.is_available() else "cpu"
        torch.zeros(2, device=device) + torch.zeros(2)  # warning: mixed-devices
    """,
    "a list filled in a loop": """
        def f(steps):
            parts = [torch.zeros(1, 3)]
            for _ in steps:
                parts.append(torch.ones(1, 3).cuda())
            return torch.cat(parts)  # warning: mixed-devices
    """,
    "a loop that moves only some": """
        def some(rows):
            parts = []
            for i, _ in enumerate(rows):
                part = torch.zeros(2)
                if i % 2:
                    part = part.cuda()
                parts.append(part)
            return torch.stack(parts)  # warning: mixed-devices
        def all_or_none(rows, use_cuda):
            parts = []
            for _ in rows:
                part = torch.zeros(2)
                if use_cuda:
                    part = part.cuda()
                parts.append(part)
            return torch.stack(parts)
    """,
    "the result of a model that we cannot see": """
        def predict(model, x, device):
            return model(x.to(device)).detach().numpy()  # warning: host-only-call
        def convert(to_host, x):
            return to_host(x.cuda()).numpy()
    """,
    "tied weights": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.embed, self.head = nn.Embedding(9, 4), nn.Linear(4, 9)
                self.head.weight = self.embed.weight
            def forward(self, ids):
                return self.head(self.embed(ids))
    """,
    "a known caller outweighs a sign": """
        def fade(wave):
            return wave * torch.ones(3, dtype=wave.dtype)
        def load(samples):
            return fade(torch.from_numpy(samples).view(3))
    """,
    "one cause gives one finding": """
        class Net(nn.Module):
            def forward(self, x):
                ramp = torch.arange(4)
                return x + ramp, x * ramp  # warning: mixed-devices
    """,
    "a number is no tensor": """
        class Net(nn.Module):
            def forward(self, x, offset, scale=1.0):
                return x * torch.tensor(2.0), (torch.arange(4) + offset) * scale
    """,
    "a plain function needs a sign": """
        def plain(x):
            return torch.cat([x, torch.zeros(1)])
        def signed(x):
            return torch.cat([x, torch.zeros(1, dtype=x.dtype)])  # warning: mixed-devices
        def collate(x):
            return torch.cat([x, torch.zeros(1, dtype=x.dtype)])
    """,
    "a layer built in forward": """
        class Net(nn.Module):
            def forward(self, x):
                return nn.Linear(3, 3)(x)  # warning: mixed-devices
    """,
    "a loss built in forward round a buffer": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("weights", torch.ones(3))
            def forward(self, x, y):
                return nn.CrossEntropyLoss(weight=self.weights)(x, y)
    """,
    "a head replaced after the move": """
        net = nn.Sequential(nn.Linear(3, 3)).cuda()
        net.append(nn.Linear(3, 2))
        net(torch.rand(2, 3).cuda())  # warning: mixed-devices
    """,
    "a model moved without its batch": """
        from torch.utils.data import DataLoader
        def train(dataset, device):
            net = nn.Linear(3, 2).to(device)
            for x, y in DataLoader(dataset, batch_size=8):
                net(x)  # warning: mixed-devices
    """,
    "an attribute that another method moves": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.table = torch.zeros(3)
            def prepare(self, device):
                self.table = self.table.to(device)
            def forward(self, x):
                return x + self.table
    """,
    "a flag that means a host run": """
        class Net(nn.Module):
            def forward(self, x):
                h = torch.zeros(3)
                if self.use_cuda:
                    h = h.cuda()
                return x + h
    """,
    "a fallback to the host": """
        def noise(device=None):
            return torch.rand(3).to(device or torch.device("cpu"))
        def f(device):
            return noise(device) + torch.ones(3, device=device)
    """,
    "DataParallel scatters": "nn.DataParallel(nn.Linear(3, 2)).cuda()(torch.rand(4, 3))",
    "Accelerate moves unseen": """
        from accelerate import Accelerator
        from torch.utils.data import DataLoader
        def train(dataset):
            net = nn.Linear(3, 2)
            net, loader = Accelerator().prepare(net, DataLoader(dataset))
            for x in loader:
                net(x)
    """,
    "a default device for a block": """
        with torch.device("cuda"):
            inside = torch.zeros(2)
        inside + torch.zeros(2).cuda()
        torch.zeros(2) + torch.zeros(2).cuda()  # error: mixed-devices
    """,
    "map_location": """
        torch.cat([torch.load("a.pt", map_location="cuda"), torch.zeros(2).cuda()])
        torch.cat([torch.load("a.pt"), torch.zeros(2).cuda()])  # warning: mixed-devices
    """,
    "lengths must be on the host": """
        def f(x):
            lengths = torch.tensor([3, 2]).cuda()
            return nn.utils.rnn.pack_padded_sequence(x, lengths)  # error: host-only-call
    """,
    "a branch for arrays": """
        def to_array(x):
            return np.stack([x, x]) if isinstance(x, np.ndarray) else x.cpu().numpy()
        to_array(torch.zeros(2).cuda())
    """,
    "a copy of a module moves apart": """
        import copy
        net = nn.Linear(3, 2).cuda()
        copy.deepcopy(net).cpu()
        net(torch.ones(2, 3).cuda())
    """,
    "attributes moved by computed names": """
        class Batch:
            def __init__(self):
                self.x = torch.ones(2)
            def to(self, device):
                for name, value in vars(self).items():
                    setattr(self, name, value.to(device))
        batch = Batch()
        batch.to("cuda")
        batch.x + torch.ones(2).cuda()
    """,
    "a module that moves its own attributes": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.grid = torch.ones(3)
            def _apply(self, fn):
                self.grid = fn(self.grid)
                return super()._apply(fn)
            def forward(self, x):
                return x * self.grid
        Net().cuda()(torch.ones(3).cuda())
    """,
    "a loader of data that is already there": """
        from torch.utils.data import DataLoader, TensorDataset
        net = nn.Linear(3, 2).cuda()
        for (x,) in DataLoader(TensorDataset(torch.ones(4, 3).cuda()), batch_size=2):
            net(x)
    """,
    "the first turn replaces the placeholder": """
        out = torch.zeros(0)
        for i in range(5):
            y = torch.ones(2).cuda()
            out = y if i == 0 else torch.cat([out, y])
    """,
    "a script that stays on the host": """
        class Policy(nn.Module):
            def __init__(self):
                super().__init__()
                self.head = nn.Linear(4, 2)
            def act(self, state):
                return self.head(torch.from_numpy(state)).detach().numpy()
        Policy().act(np.ones(4))
    """,
    "a setting that is overwritten": """
        class Config:
            device = "cpu"
        def make():
            return torch.ones(2, device=Config.device) + torch.ones(2).cuda()
        Config.device = "cuda"
        options = {"device": "cpu"}
        options.update(vars(args))
        make() + torch.ones(2, device=options["device"])
    """,
    "a context manager that moves": """
        import contextlib
        @contextlib.contextmanager
        def on_gpu(net):
            net.cuda()
            yield
            net.cpu()
        net = nn.Linear(3, 2)
        with on_gpu(net):
            net(torch.ones(2, 3).cuda())
    """,
    "other tests for the host": """
        class Net(nn.Module):
            def forward(self, x: torch.Tensor):
                if str(x.device) == "cpu":
                    x.numpy()
                if x.get_device() < 0:
                    x.numpy()
    """,
    "a helper that only __init__ calls": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("offset", torch.ones(3))
                self._calibrate()
            def _calibrate(self):
                self.offset += torch.arange(3)
    """,
    "a replay memory": """
        import random
        from collections import deque, namedtuple
        Step = namedtuple("Step", "state reward")
        memory = deque(maxlen=9)
        memory.append(Step(torch.ones(1).cuda(), torch.tensor([1.0])))
        batch = Step(*zip(*random.sample(memory, 2)))
        torch.cat(batch.state) + torch.cat(batch.reward)  # error: mixed-devices
    """,
    "a causal mask": """
        class Net(nn.Module):
            def forward(self, x: torch.Tensor):
                return x + nn.Transformer.generate_square_subsequent_mask(x.size(0))  # warning: mixed-devices
    """,
    "two tests of a device's name": """
        def f(device):
            x = torch.zeros(2).to(device)
            if device != "cpu":
                x = x.cpu()
            return x.numpy()
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    check(PROGRAMS[name])


def test_the_trail_leads_from_the_factory_to_the_failure():
    [finding] = check("""
        def ramp(n):
            return torch.arange(n)
        def add(a, b):
            return a + b  # warning: mixed-devices
        class Net(nn.Module):
            def forward(self, x: torch.Tensor):
                return add(x, ramp(x.size(1)))
    """)
    assert [step.span.line for step in finding.trail] == [7, 12, 9]
    assert "`torch.arange(n)` on line 7" in finding.message


def test_a_named_entry_is_not_just_any_entry_of_a_copied_dict():
    check("""
        class Net(nn.Module):
            def forward(self, x, given):
                entries = {"gate": torch.ones(2), "points": x} if given else {"points": x}
                copied = {key.lower(): value for key, value in entries.items()}
                return copied["points"] + x
    """)


def test_a_parameter_whose_data_is_replaced_on_some_paths_still_moves():
    check("""
        class Net(nn.Module):
            def __init__(self, first, second):
                super().__init__()
                self.basis = nn.Parameter(torch.eye(2))
                if first:
                    self.basis.data = torch.ones(2, 3).t()
                if second:
                    self.basis.data = self.basis * 2
            def forward(self, x):
                return x @ self.basis
    """)


def test_a_class_that_only_inherits_its_forward_can_be_called():
    check("""
        class Base(nn.Module):
            def forward(self, x):
                return x.view(-1)  # warning: noncontiguous-view
        class Named(Base):
            def name(self):
                return "named"
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.inner = Named()
            def forward(self, x):
                return self.inner(x.reshape(2, 3).t())
    """)


@pytest.mark.parametrize(
    "chosen",
    [
        '"cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"',
        '"mps" if torch.backends.mps.is_available() else "cuda" if torch.cuda.is_available() else "cpu"',
        '"xpu" if torch.xpu.is_available() else "cpu"',
        'torch.accelerator.current_accelerator().type if torch.accelerator.is_available() else "cpu"',
        'torch.accelerator.current_accelerator() if torch.accelerator.is_available() else torch.device("cpu")',
    ],
)
def test_a_forgotten_move_is_found_for_any_accelerator(chosen):
    check(f"""
        def pick():
            return {chosen}
        device = pick()
        model = nn.Linear(4, 3).to(device)
        model(torch.randn(2, 4).to(device))
        model(torch.randn(2, 4))  # warning: mixed-devices
    """)


QUIET = {
    "an input that turned out to be an image": """
        class Mix(nn.Module):
            def forward(self, image):
                if not isinstance(image, torch.Tensor):
                    return torch.as_tensor(np.array(image)) * self.weigh(image).float()
                return image
    """,
    "a module that asks for its device first": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.table = nn.Embedding(3, 2)
            def lookup(self):
                ids = torch.tensor([1], device=next(self.parameters()).device)
                return self.table(ids)
    """,
    "a store that is offloaded and fetched back": """
        class Store:
            def fill(self, keys):
                self.keys = keys
            def offload(self):
                self.keys = self.keys.to("cpu")
            def prefetch(self, device):
                self.keys = self.keys.to(device)
        def step(schedule):
            store = Store()
            store.fill(torch.ones(2).cuda())
            store.offload()
            schedule.run()
            return torch.cat([store.keys, torch.ones(2).cuda()])
    """,
    "a host scalar added to a negated unknown": """
        def pick(positions):
            return torch.ones(3).cuda().gather(0, -positions + torch.tensor(1))
    """,
    "a value that a helper has found to be no tensor": """
        def encode(is_tensor, mask):
            mask = mask.cuda()
            if is_tensor(mask):
                mask = mask.numpy()  # warning: host-only-call
            return np.concatenate([[0], mask])
    """,
}


@pytest.mark.parametrize("name", QUIET)
def test_a_look_alike_is_left_alone(name):
    check(QUIET[name])

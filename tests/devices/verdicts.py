"""One-line programs, by what CUDA does with them. The verdicts were read from the source of torch 2.13."""

PRELUDE = """
import io
import pickle
from torch.nn.utils.rnn import pack_padded_sequence

def saved(tensor):
    disk = io.BytesIO()
    torch.save(tensor, disk)
    disk.seek(0)
    return disk

class Holder(nn.Module):
    def __init__(self):
        super().__init__()
        self.child = nn.Linear(2, 2)
        self.weight = nn.Parameter(torch.ones(2))
        self.register_buffer("buffer", torch.ones(2))
        self.plain = torch.ones(2)
        self.listed = [nn.Linear(2, 2)]
        self.keyed = {"a": nn.Linear(2, 2)}

cpu, gpu = torch.ones(2, 2), torch.ones(2, 2, device="cuda")
cpu_scalar, gpu_scalar = torch.tensor(1.0), torch.tensor(1.0, device="cuda")
cpu_index, gpu_index = torch.tensor([1, 0]), torch.tensor([1, 0], device="cuda")
cpu_mask, gpu_mask = torch.tensor([True, True]), torch.tensor([True, True], device="cuda")
"""

_ACCEPTED = """
gpu + cpu_scalar
cpu_scalar * gpu
gpu += cpu_scalar
cpu_scalar = cpu_scalar + gpu_scalar
torch.cat([cpu_scalar * gpu, gpu])
torch.cat([gpu, torch.ones(2, 2, device="cuda:0")])
torch.where(gpu_mask, gpu, cpu_scalar)
torch.where(gpu_mask, cpu_scalar, gpu)
torch.where(torch.tensor(True), gpu, gpu)
gpu.masked_fill(gpu_mask, cpu_scalar)
gpu[cpu_index]
gpu[cpu_mask]
cpu[torch.tensor(1, device="cuda")]
gpu[cpu_index] = gpu.clone()
cpu[gpu_index] = cpu.clone()
gpu[gpu_index] = cpu_scalar
gpu.copy_(cpu)
cpu.copy_(gpu)
gpu[0] = cpu[0]
cpu[0] = gpu[0]
gpu[0:1] = cpu[0:1]
cpu[0:1] = gpu[0:1]
nn.GRU(2, 2).cuda()(gpu, gpu[:1])
pack_padded_sequence(gpu, cpu_index + 1)
gpu.numpy(force=True)
gpu.cpu().numpy()
np.array_split(gpu, 2)
gpu.clamp(0, cpu_scalar)
array = np.zeros(2); array[0] = gpu_scalar
array = np.zeros((2, 2)); array[gpu_index[0], gpu_index[1]] += 1
layer = nn.Linear(2, 2); weight = layer.weight; layer.cuda(); gpu @ weight
torch.set_default_device("cuda"); torch.ones(2) + gpu
with torch.device("cuda"): torch.ones(2) + gpu
torch.tensor([gpu_scalar, gpu_scalar]) + cpu
cpu.to("cuda") + gpu
layer = nn.Linear(2, 2); layer.to("cuda"); layer(gpu)
cpu.type_as(gpu) + gpu
Holder().to("cuda").child(gpu)
Holder().to("cuda").weight + gpu
Holder().to("cuda").buffer + gpu
layer = nn.Linear(2, 2).cuda(); layer.load_state_dict(nn.Linear(2, 2).state_dict()); layer(gpu)
torch.load(saved(cpu), map_location="cuda") + gpu
torch.load(saved(gpu), map_location="cpu") + cpu
nn.DataParallel(nn.Linear(2, 2).cuda())(cpu)
cpu.cuda() + gpu
cpu.pin_memory() + cpu
cpu.pin_memory().numpy()
"""

_MIXED = """
gpu + cpu
gpu + torch.ones(1)
torch.ones(1) * gpu
gpu += torch.ones(1)
cpu + gpu_scalar
cpu_scalar += gpu_scalar
cpu_scalar * gpu + cpu
torch.cat([gpu, cpu])
torch.cat([gpu, torch.ones(2, 2, device="cuda:1")])
torch.cat([torch.tensor([]), gpu])
torch.stack([gpu_scalar, cpu_scalar])
gpu @ cpu
gpu.clamp(max=cpu_scalar)
torch.logaddexp(gpu, cpu_scalar)
holder = Holder(); buffer = holder.buffer; holder.cuda(); gpu + buffer
nn.Linear(2, 2)(gpu)
nn.Linear(2, 2).cuda()(cpu)
nn.BatchNorm1d(2)(gpu)
F.cross_entropy(gpu, cpu_index)
F.mse_loss(gpu, cpu)
torch.equal(gpu, cpu)
torch.searchsorted(gpu, cpu)
torch.where(gpu_mask, gpu, cpu)
torch.where(cpu_mask, gpu, gpu)
gpu.masked_fill(cpu_mask, 0.0)
cpu.masked_fill(gpu_mask, 0.0)
cpu[gpu_index]
cpu[gpu_mask]
gpu[gpu_index] = cpu
cpu[cpu_index] = gpu
gpu.index_select(0, cpu_index)
gpu.gather(0, cpu_index[None])
gpu.scatter(0, cpu_index[None], gpu)
gpu.take(cpu_index)
gpu.masked_select(cpu_mask)
gpu.index_add(0, cpu_index, gpu)
cpu[0:1] += gpu[0:1]
nn.GRU(2, 2).cuda()(gpu, cpu[:1])
nn.LSTM(2, 2).cuda()(gpu, (cpu[:1], cpu[:1]))
torch.set_default_device("cuda"); torch.from_numpy(np.ones(2)) + gpu
torch.set_default_device("cuda"); torch.FloatTensor([1, 2]) + gpu
with torch.device("cuda"): torch.ones(2) + cpu
with torch.device("cuda"): torch.from_numpy(np.ones(2)) + gpu
torch.tensor([gpu_scalar, gpu_scalar]) + gpu
cpu.to("cuda"); cpu + gpu
gpu.type_as(cpu) + gpu
Holder().to("cuda").plain + gpu
Holder().to("cuda").listed[0](gpu)
Holder().to("cuda").keyed["a"](gpu)
holder = Holder().to("cuda"); holder.late = nn.Linear(2, 2); holder.late(gpu)
layer = nn.Linear(2, 2); layer.load_state_dict(nn.Linear(2, 2).cuda().state_dict()); layer(gpu)
torch.load(saved(cpu)) + gpu
torch.load(saved(gpu), map_location="cpu") + gpu
pickle.loads(pickle.dumps(cpu)) + gpu
cpu.cuda() + cpu
cpu.cuda(1) + gpu
cpu.pin_memory() + gpu
"""

_HOST_ONLY = """
pack_padded_sequence(gpu, gpu_index + 1)
pack_padded_sequence(cpu, gpu_index + 1)
gpu.numpy()
np.array([gpu_scalar, gpu_scalar])
np.asarray(gpu)
array = np.zeros(2); array[:] = gpu_scalar
np.zeros(2)[gpu_index]
torch.distributions.Categorical(logits=gpu).sample().numpy()
torch.distributions.Bernoulli(logits=gpu).entropy().numpy()
torch.distributions.Normal(gpu, gpu).log_prob(gpu).numpy()
array = np.zeros((2, 2)); array[0] = gpu[0]
cpu.cuda().numpy()
"""

_LEGACY_TYPES = [f"torch.cuda.{kind}Tensor" for kind in ("Float", "Double", "Half", "Long", "Int", "Byte", "Bool")]

# Program: the rule that it breaks, or None.
VERDICTS = (
    dict.fromkeys(_ACCEPTED.strip().split("\n"))
    | dict.fromkeys(_MIXED.strip().split("\n"), "mixed-devices")
    | dict.fromkeys(_HOST_ONLY.strip().split("\n"), "host-only-call")
    | {f"{made}([1, 0]) * gpu": None for made in _LEGACY_TYPES}
    | {f"{made}([1, 0]) * cpu": "mixed-devices" for made in _LEGACY_TYPES}
    | {"cpu.type(torch.cuda.FloatTensor) + gpu": None, "cpu.type(torch.cuda.FloatTensor) + cpu": "mixed-devices"}
)

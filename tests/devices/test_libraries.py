"""The models of other libraries, against the real packages on pretend GPU tensors."""

import re
from importlib import import_module
from importlib.resources import files

import numpy as np
import pytest
import torch

from tensortrail.library.host_takers import TAKERS
from tensortrail.library.table import OPS
from tests.analysis.harness import findings, program
from tests.devices.fake_cuda import DeviceError, pretend_cards
from tests.devices.running import run_on_cards

SAMPLES = ([1.0, 0.0, 1.0], [[2.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 1.0]], [1, 0, 1])


def refusals(function, position):
    """For each way to call it that works on the CPU, whether it refuses a GPU tensor at this position."""
    for data in SAMPLES:
        for rest in [()] if position else [(), (np.array(data),), (1,), (1, 2)]:
            before = [np.array(data)] * position
            try:
                function(*before, torch.tensor(data), *rest)
            except Exception:
                continue
            try:
                function(*before, torch.tensor(data, device="cuda"), *rest)
            except DeviceError:
                yield True
            else:
                yield False


@pytest.mark.parametrize("name", sorted(TAKERS.keys() - {"numpy.concatenate"}))
def test_a_taker_of_host_arrays_refuses_a_gpu_tensor(name, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    module, _, short = name.rpartition(".")
    function = getattr(import_module(module), short)
    with pretend_cards():
        assert [set(refusals(function, position)) for position in range(TAKERS[name])] == [{True}] * TAKERS[name]


def test_a_host_scalar_is_let_through_only_where_pytorch_checks_no_device():
    entries = (files("torchgen") / "packaged/ATen/native/native_functions.yaml").read_text().split("\n- func: ")[1:]
    checked, compared = set(), set()
    for entry in entries:
        name, parameters = re.match(r"(\w+)[^(]*\((.*)\) ->", entry).groups()
        has_kernel = "structured_delegate:" in entry or re.search(r"^ +[\w, ]*CUDA[\w, ]*:", entry, re.MULTILINE)
        if name in OPS and has_kernel and "!" not in parameters and parameters.count("Tensor") > 1:
            compared.add(name)
            checked |= set() if "device_check: NoCheck" in entry else {name}
    assert len(compared) > 40
    assert {name for name in checked if OPS[name].scalars_travel} == set()


PRELUDE = """
import gymnasium
import lightning
from sklearn.metrics import accuracy_score
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, PreTrainedTokenizerFast

device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
ids = torch.tensor([[1, 2]])

class Scaled(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(2, 2)
"""
MODEL = "model = AutoModelForCausalLM.from_pretrained(FOLDER)\n"
TOKENS = "tokens = AutoTokenizer.from_pretrained(FOLDER)('a b', return_tensors='pt')\n"
OBSERVED = "seen, _ = gymnasium.make('CartPole-v1').reset()\nnet = nn.Linear(4, 2).to(device)\n"
PROGRAMS = {
    MODEL + "model(ids.to(device))": "mixed-devices",
    MODEL + "model.to(device)(input_ids=ids)": "mixed-devices",
    MODEL + "model.to(device)(ids.to(model.device))": None,
    MODEL + "model(ids.to(model.device))": None,
    MODEL + "model.to(device).generate(ids, max_new_tokens=1)": None,
    MODEL + "model.to(device)(ids.to(device)).logits.detach().numpy()": "host-only-call",
    MODEL + "model.transformer.to(device); model.lm_head.to(device); model(ids.to(device))": None,
    MODEL + TOKENS + "model.to(device)(**tokens)": "mixed-devices",
    MODEL + TOKENS + "model.to(device)(**tokens.to(device))": None,
    MODEL + TOKENS + "tokens.to(device); model.to(device)(**tokens)": None,
    MODEL + TOKENS + "model.to(device)(**{name: part.to(device) for name, part in tokens.items()})": None,
    MODEL + TOKENS + "model.to(device)(tokens['input_ids'])": "mixed-devices",
    MODEL + TOKENS + "model.to(device)(tokens.input_ids.to(device))": None,
    OBSERVED + "net(torch.as_tensor(seen))": "mixed-devices",
    OBSERVED + "net(torch.as_tensor(seen, device=device))": None,
    "accuracy_score([1, 2], ids[0].to(device))": "host-only-call",
    "accuracy_score([1, 2], ids[0].to(device).cpu())": None,
    "net = Scaled().to(device); net.layer(torch.ones(2).to(net.device))": None,
    "net = Scaled(); early = torch.ones(2).to(net.device); net.to(device).layer(early)": "mixed-devices",
}


@pytest.fixture(scope="module")
def saved_model(tmp_path_factory):
    made = run_on_cards(program(PRELUDE), count=0)
    folder = tmp_path_factory.mktemp("model")
    config = made["GPT2Config"](n_layer=1, n_head=1, n_embd=4, vocab_size=9, bos_token_id=0, eos_token_id=0)
    made["AutoModelForCausalLM"].from_config(config).save_pretrained(folder)
    words = made["Tokenizer"](made["models"].WordLevel({"?": 0, "a": 1, "b": 2}, "?"))
    words.pre_tokenizer = made["pre_tokenizers"].Whitespace()
    made["PreTrainedTokenizerFast"](tokenizer_object=words).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("source", PROGRAMS)
def test_a_finding_is_what_the_real_library_does(source, saved_model):
    text, rule = program(PRELUDE + source.replace("FOLDER", repr(str(saved_model)))), PROGRAMS[source]
    assert [finding.rule for finding in findings(text)] == [rule] * bool(rule)
    if rule:
        with pytest.raises(DeviceError, match=rule):
            run_on_cards(text)
    else:
        run_on_cards(text)


@pytest.mark.parametrize(("weight", "rules"), [("", ["mixed-devices"]), (", device=accelerator.device", [])])
def test_accelerate_moves_the_model_and_the_batches_and_nothing_else(weight, rules, monkeypatch):
    monkeypatch.setenv("ACCELERATE_TORCH_DEVICE", "cuda:0")
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    text = program(f"""
        from accelerate import Accelerator
        from torch.utils.data import DataLoader, TensorDataset
        accelerator = Accelerator()
        loader = DataLoader(TensorDataset(torch.ones(4, 2), torch.zeros(4).long()), batch_size=2)
        model, loader = accelerator.prepare(nn.Linear(2, 2), loader)
        for x, y in loader:
            F.cross_entropy(model(x), y, weight=torch.ones(2{weight}))
    """)
    assert [finding.rule for finding in findings(text)] == rules
    if rules:
        with pytest.raises(DeviceError):
            run_on_cards(text)
    else:
        run_on_cards(text)

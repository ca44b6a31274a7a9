"""A helper returns a tensor on the device that it is told, which is not its argument's."""
import torch
from torch import nn


def draw(limit, device):
    return torch.arange(limit, device=device)


class Picker(nn.Module):
    def forward(self, pairs):
        return draw(pairs.max() + 1, device="cpu").numpy()


print(Picker()(torch.tensor([1, 3], device="cuda" if torch.cuda.is_available() else "cpu")))

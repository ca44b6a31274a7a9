"""A small classifier with three faults. Check it with `tensortrail --check docs/example.py`."""

import torch
import torch.nn.functional as F
from torch import nn


class PatchClassifier(nn.Module):
    def __init__(self, width=16, classes=10):
        super().__init__()
        self.embed = nn.Conv2d(3, width, kernel_size=8, stride=8)
        self.head = nn.Linear(17 * width, classes)

    def forward(self, images):
        patches = self.embed(images).flatten(2).transpose(1, 2)
        batch, _, width = patches.shape
        tokens = patches.view(batch, -1)
        summary = torch.zeros(batch, width)
        logits = self.head(torch.cat([summary, tokens], dim=1))
        return F.log_softmax(logits)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = PatchClassifier().to(device)
    print(model(torch.rand(4, 3, 32, 32, device=device)).shape)

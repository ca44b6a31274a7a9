import torch
import torch.nn.functional as F
from torch import nn
class Block(nn.Module):
    def __init__(self, d):
        super().__init__()
        self.n1 = nn.LayerNorm(d)
        self.qkv = nn.Linear(d, 3 * d)
        self.proj = nn.Linear(d, d)
        self.n2 = nn.LayerNorm(d)
        self.fc1 = nn.Linear(d, 4 * d)
        self.fc2 = nn.Linear(4 * d, d)
    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(self.n1(x)).split(C, dim=2)
        q = q.view(B, T, 4, C // 4).transpose(1, 2)
        k = k.view(B, T, 4, C // 4).transpose(1, 2)
        v = v.view(B, T, 4, C // 4).transpose(1, 2)
        a = F.softmax(q @ k.transpose(-2, -1), dim=-1)
        y = (a @ v).transpose(1, 2).contiguous().view(B, T, C)
        x = x + self.proj(y)
        x = x + self.fc2(F.gelu(self.fc1(self.n2(x))))
        return x
class Head(nn.Module):
    def forward(self, x):
        return x.view(x.size(0), -1)
class Net(nn.Module):
    def __init__(self, d=16):
        super().__init__()
        self.b0 = Block(d)
        self.b1 = Block(d)
        self.b2 = Block(d)
        self.b3 = Block(d)
        self.b4 = Block(d)
        self.b5 = Block(d)
        self.b6 = Block(d)
        self.b7 = Block(d)
        self.b8 = Block(d)
        self.b9 = Block(d)
        self.b10 = Block(d)
        self.b11 = Block(d)
    def forward(self, x):
        x = self.b0(x)
        x = self.b1(x)
        x = self.b2(x)
        x = self.b3(x)
        x = self.b4(x)
        x = self.b5(x)
        x = self.b6(x)
        x = self.b7(x)
        x = self.b8(x)
        x = self.b9(x)
        x = self.b10(x)
        x = self.b11(x)
        return x
def accuracy(correct):
    return correct.view(-1).sum()  # expect: noncontiguous-view
def main():
    net = Net()
    out0 = net(torch.randn(2, 5, 16))
    out1 = net(torch.randn(2, 5, 16))
    out2 = net(torch.randn(2, 5, 16))
    out3 = net(torch.randn(2, 5, 16))
    out4 = net(torch.randn(2, 5, 16))
    out5 = net(torch.randn(2, 5, 16))
    accuracy(torch.randn(4, 5).t())
if __name__ == "__main__":
    main()

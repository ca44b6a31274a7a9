"""What torch, torch.nn, NumPy and einops do to values."""

"""Text to definitions, definitions to IR, and IR back to spans. It knows nothing of tensors."""

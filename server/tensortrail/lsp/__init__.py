"""The language server. Only this layer speaks LSP."""

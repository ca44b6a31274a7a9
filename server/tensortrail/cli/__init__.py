"""The `--check` command."""

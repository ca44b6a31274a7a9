"""Files, notebooks, settings, imports and the cache."""

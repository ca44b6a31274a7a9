"""Sizes, layouts, devices and trails."""

"""The one call behind both front ends: files in, findings out."""

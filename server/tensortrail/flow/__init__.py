"""The abstract interpreter: scopes, branches, loops, calls and objects. It knows no rule."""

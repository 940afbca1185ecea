"""The `ocl` command."""

"""Random small kernels, and a slow reference that says which of their lines race."""

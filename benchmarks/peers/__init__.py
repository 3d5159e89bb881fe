"""Our kernels beside the existing engines."""

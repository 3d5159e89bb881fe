"""Work on one host: build kernels, check their predictions, and time them in rounds."""

"""Jobs, the worker, compiled kernels, progress, settings, errors and safe file writes."""

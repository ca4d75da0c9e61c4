"""Mountain ranges, generated from the statistics of real ones."""

"""Mountain ranges with the statistics of real ones, and erosion. Grids have their south row first."""

"""From a scene to a simulation, and from its results to clips."""

"""A map's runs, lifts, roads, water, forests and buildings, as features of a site."""

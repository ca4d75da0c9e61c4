"""Bird and hawk flight, the air, and AI pilots."""

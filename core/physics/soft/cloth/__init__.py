"""Cloth, ropes and nets, as bodies of the soft solver that have edges in place of cells."""

"""Jobs, transactions, errors and the differences between Blender's versions."""

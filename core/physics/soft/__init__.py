"""Soft bodies by extended position-based dynamics (XPBD), and the water around them."""

"""One world, in which rigid bodies, characters and soft bodies are stepped together."""

"""The playground, where hands act on characters, props and soft bodies."""

"""The Python library, whose names `import ridgelift` gives. It calls what the command and the operators do."""

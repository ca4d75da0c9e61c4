"""The Python library, whose names `import ridgelift` gives. It shares its code with the command."""

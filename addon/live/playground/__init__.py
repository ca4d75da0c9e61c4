"""The playground in the live loop."""

"""Findings and reports from recorded flights."""

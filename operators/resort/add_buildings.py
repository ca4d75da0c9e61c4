"""Add Buildings."""

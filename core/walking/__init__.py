"""Bipeds that walk and keep their balance by joint torques alone."""

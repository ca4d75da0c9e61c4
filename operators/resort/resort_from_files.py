"""Resort from Files."""

"""Ski hills. Metres from the table edge, X downhill and Z up; slopes are positive downward."""

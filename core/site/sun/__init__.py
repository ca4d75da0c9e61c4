"""The sun's position at a site, and the hours that it shines on each place."""

"""Generated and eroded terrains as objects, their export, and pistes and lifts."""

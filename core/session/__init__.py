"""A live session: the player's inputs, the recording and its reports."""

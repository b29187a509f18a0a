"""`Tracker`: follows a target or one object through the frames of a video."""

"""The two ways of tracking, all of a target or one object, and what they share."""

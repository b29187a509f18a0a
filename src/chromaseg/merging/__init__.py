"""Joins the pieces of a color tree into the regions that a person would draw."""

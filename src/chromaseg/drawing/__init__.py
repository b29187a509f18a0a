"""Draws overlays, cut-outs and diagrams."""

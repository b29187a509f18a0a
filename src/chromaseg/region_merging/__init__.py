"""`regions`: hierarchical merging of the color tree's superpixels."""

"""The studio: a local web page on which a target is taught with a brush."""

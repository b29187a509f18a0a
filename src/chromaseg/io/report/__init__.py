"""The HTML page on which a batch is reviewed."""

"""Neural network inference: layers, and the networks built from them."""

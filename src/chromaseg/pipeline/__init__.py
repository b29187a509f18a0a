"""From an image and a target to a mask: features, scores, prompts and upsampling."""

"""Image processing: resizing, filters, connected components, illuminant estimation and geometry."""

"""Makes resources from what people already have."""

"""One module for each feature of the static configuration."""

"""The resources, checked against each other and indexed."""

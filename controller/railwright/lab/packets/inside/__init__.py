"""What runs inside the lab's namespaces or its guest. It has only the standard library."""

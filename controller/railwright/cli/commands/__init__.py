"""Groups of commands and their options. Each imports its work when it runs."""

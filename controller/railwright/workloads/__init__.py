"""What each kind of job asks for, read from its manifest."""

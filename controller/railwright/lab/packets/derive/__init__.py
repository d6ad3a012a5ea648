"""From a twin's programmed state to what Linux and FRR are told. Nothing here does I/O."""

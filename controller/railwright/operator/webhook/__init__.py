"""The admission webhook, which adds the start gate to pods."""

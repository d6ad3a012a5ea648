"""What is known of each switch."""

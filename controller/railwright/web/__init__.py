"""What the operator serves over HTTP: the webhook, health and metrics."""

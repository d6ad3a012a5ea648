"""What the operator serves over HTTP: the webhook, health, metrics and the dashboard."""

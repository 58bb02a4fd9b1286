"""The HTTP service, its CDS Hooks endpoint and its page."""

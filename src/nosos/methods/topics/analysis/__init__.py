"""What trained topics show: their words, their quality and their links to diseases."""

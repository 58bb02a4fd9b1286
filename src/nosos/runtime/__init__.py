"""What every layer needs: errors, limits, compiled loops, safe files, progress and saved state."""

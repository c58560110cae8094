"""Human-readable output: tables, notes, progress bars and plots."""

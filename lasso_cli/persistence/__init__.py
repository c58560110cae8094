"""Model and scales files: their schema, their content hash and the migration of older versions."""

"""What the user must know about a job. A diagnostic never alters a model."""

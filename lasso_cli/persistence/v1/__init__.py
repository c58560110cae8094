"""Format version 1, of release 0.1.0. Only `migration.migrate_v1` is used outside this package."""

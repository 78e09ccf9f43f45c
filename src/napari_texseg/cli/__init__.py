"""The `texseg` command. Each command loads what it needs as it runs, so help is instant."""

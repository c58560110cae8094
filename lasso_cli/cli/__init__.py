"""The command line: one module per command, each a thin caller of `workflows` and `reporting`.

Commands import those layers lazily, so that `--help` loads neither numpy nor rich.
"""

"""Parsing and validation of options, shared by flags, YAML keys and Python keywords.

This package imports no slow library, which keeps `--help` fast.
"""

"""Races the Python package against other libraries. See __main__.py."""

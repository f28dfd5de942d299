"""Defaults that the Python API and the command line share."""

ENGINE = ".newstables"
INDEX = "newstables"

"""The `train` commands."""

import click

from newstables.cli.entities import train_salience


@click.group(commands=[train_salience])
def train() -> None:
    """Train models on your own data."""


COMMANDS = [train]

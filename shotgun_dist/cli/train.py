"""Train a model of your own, for use with --model."""

from argparse import ArgumentParser

from shotgun_dist.cli import train_context, train_ims
from shotgun_dist.cli.options import add_commands

EXAMPLES = """examples:
  shotgun-dist train context -o my-context
  shotgun-dist train ims -o my-ims --semantic pr,ssyn,dom"""


def add_arguments(parser: ArgumentParser) -> None:
    add_commands(parser, {"context": train_context, "ims": train_ims})

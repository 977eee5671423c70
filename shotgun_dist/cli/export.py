"""Write a job's annotations as CoNLL-U, vertical text, JSON Lines or CSV."""

from argparse import ArgumentParser, Namespace

from shotgun_dist.cli.job_options import add_job, open_job, open_sources, storage_options

EXAMPLES = """examples:
  shotgun-dist export senses/ -o corpus.conllu
  shotgun-dist export senses/ -o corpus.vert.gz --input /new/place/of/news/
  shotgun-dist export senses/ -o - --format jsonl | head -1"""
FORMATS = ("conllu", "vert", "jsonl", "csv")


def add_arguments(parser: ArgumentParser) -> None:
    add_job(parser, reads_input=True)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help="its ending tells the format; .gz compresses; - prints")
    add("--format", choices=FORMATS, help="in place of the ending")


def run(args: Namespace) -> int:
    from shotgun_dist.explore.export import export

    job = open_job(args)
    export(job, open_sources(args, job), args.output, args.format, storage_options(args))
    return 0

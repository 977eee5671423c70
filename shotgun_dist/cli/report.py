"""Write one self-contained web page for exploring a finished job."""

from argparse import ArgumentParser, Namespace

from shotgun_dist.cli.job_options import add_job, input_storage_options, storage_options

EXAMPLES = """examples:
  shotgun-dist report senses/ -o report.html
  shotgun-dist report s3://bucket/senses/ -o report.html"""


def add_arguments(parser: ArgumentParser) -> None:
    add_job(parser, reads_input=True)
    parser.add_argument("-o", "--output", required=True, metavar="FILE.html")


def run(args: Namespace) -> int:
    from shotgun_dist.report import write_report

    write_report(args.folder, args.output, storage_options(args), args.input or (), input_storage_options(args))
    return 0

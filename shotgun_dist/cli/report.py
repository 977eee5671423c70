"""Write one self-contained web page about a finished job."""

from argparse import ArgumentParser, Namespace

from shotgun_dist.cli.options import STORAGE_OPTION

EXAMPLES = """examples:
  shotgun-dist report senses/ -o report.html
  shotgun-dist report s3://bucket/senses/ -o report.html"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="OUT", help="the output of `annotate`")
    parser.add_argument("-o", "--output", required=True, metavar="FILE.html")
    parser.add_argument("--storage-option", **STORAGE_OPTION, help="an fsspec option for buckets; may be repeated")


def run(args: Namespace) -> int:
    from shotgun_dist.report import write_report

    write_report(args.folder, args.output, dict(args.storage_option or ()))
    return 0

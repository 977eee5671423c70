"""`shotgun-dist annotate` on the cluster that runs this job.

ray job submit --working-dir jobs -- python annotate.py s3://bucket/news/ -o s3://bucket/senses/
"""

import sys

from shotgun_dist.cli import main

if __name__ == "__main__":
    sys.exit(main(["annotate", *sys.argv[1:]]))

"""`shotgun-dist report` on the cluster's head, close to the bucket.

ray job submit --working-dir jobs -- python report.py s3://bucket/senses/ -o s3://bucket/report.html
"""

import sys

from shotgun_dist.cli import main

if __name__ == "__main__":
    sys.exit(main(["report", *sys.argv[1:]]))

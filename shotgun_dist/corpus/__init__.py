"""Files in and out: finding and reading the input, cutting it into shards, and publishing Parquet parts."""

"""Running a job: in this process, or as tasks on a Ray cluster. Ray is imported only once a job needs it."""

from shotgun_dist.engine.job import annotate_corpus

__all__ = ["annotate_corpus"]

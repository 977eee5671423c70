"""Running a job: in this process, or as tasks on a Ray cluster. Ray is imported only once a job needs it."""

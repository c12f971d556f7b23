"""All that knows GitHub: the event, the API, artifacts, baselines, the comment, the job's log."""

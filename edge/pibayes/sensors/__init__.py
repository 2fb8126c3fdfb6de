"""One sensor's pipelines, supervision, standby and equipment alerts."""

"""The sensors: each one's pipelines, supervision, standby and equipment alerts."""

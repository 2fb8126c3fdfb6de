"""A site's one choice between fewer false alarms and fewer missed falls."""

from pibayes.base.kind import Settings, Site
from pibayes.base.messages import Message

ODDS_FACTORS = {"low": 4.0, "normal": 1.0, "high": 1 / 4}
"""On the odds of the model's own threshold, so that they suit a retrained model too."""


def odds_factor(site: Settings) -> float:
    return ODDS_FACTORS[site.get("sensitivity", "normal")]


SITE = Site(
    lambda table: {"sensitivity": table.choice("sensitivity", tuple(ODDS_FACTORS), "normal")},
    Message('"sensitivity" is for falls models. Remove it, or add "fall" to "models".'),
)

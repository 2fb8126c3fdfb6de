"""A naive Bayes runtime for the Raspberry Pi."""

from pibayes.base.errors import PibayesError
from pibayes.kinds.load import load_model
from pibayes.model.prediction import Prediction
from pibayes.model.scorer import Model

__all__ = ["Model", "PibayesError", "Prediction", "load_model"]

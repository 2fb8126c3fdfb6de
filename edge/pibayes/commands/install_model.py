"""`pibayes install-model [CONFIG] FILE`: swap a model in with no restart, or take it back."""

import argparse
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.features.model_updates.installer import ModelUpdates
from pibayes.kinds.load import load_model
from pibayes.sensors.installed_models import InstalledModels
from pibayes.sensors.plan import plan_sensor
from pibayes.service.config import INSTALLED_CONFIG, Config, load_config
from pibayes.service.control import NotRunningError, ask
from pibayes.service.health import Health
from pibayes.service.store.files import claim_state_dir

IN_USE = Message("{sensor} now uses the model {name}, version {version}.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="[CONFIG] FILE",
        help="the model file; CONFIG ends in .toml (default: /etc/pibayes/pibayes.toml)",
    )
    parser.add_argument("--rollback", action="store_true", help="go back to the model before")
    parser.add_argument("--sensor", default="", help="change only this sensor's model")
    parser.add_argument("--replace", default="", metavar="NAME", help="the model to replace")


def run(arguments: argparse.Namespace) -> int:
    configs = [path for path in arguments.paths if path.lower().endswith(".toml")]
    files = [path for path in arguments.paths if path not in configs]
    if len(configs) > 1 or len(files) != (0 if arguments.rollback else 1):
        raise PibayesError("give one model file, or --rollback and none.")
    config = load_config(Path(configs[0]) if configs else INSTALLED_CONFIG)
    request = {"sensor": arguments.sensor, "model": arguments.replace}
    if files:
        model = load_model(files[0])
        if not config.state_dir.is_dir():
            raise PibayesError(
                "{folder}: does not exist yet. Start the service first.", folder=config.state_dir
            )
        InstalledModels(config.state_dir).stage(model)
        request["version"] = model.version
    try:
        answer = ask(config.state_dir, "install" if files else "rollback", **request)
    except NotRunningError:
        answer = _change_while_stopped(config, request)
    for fields in answer["models"]:
        print(IN_USE.say(config.language, **fields))
    return 0


def _change_while_stopped(config: Config, request: dict[str, Any]) -> dict[str, Any]:
    with claim_state_dir(config.state_dir):
        plans = [plan_sensor(config, sensor) for sensor in config.sensors]
        installer = ModelUpdates(config, lambda: plans, Health(config.language))
        return installer.install(request) if "version" in request else installer.roll_back(request)

"""Finds and opens a model file, and checks that its kind can feed it."""

import os
from pathlib import Path

import pibayes_models
from pibayes.base.errors import ModelError, os_cause
from pibayes.base.messages import Message
from pibayes.base.strict_json import parse_json
from pibayes.kinds import KIND_NAMES, find_kind
from pibayes.model.document import Node
from pibayes.model.scorer import Model

MAX_MODEL_BYTES = 64 * 2**20


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(pibayes_models.__path__[0]).glob("*.json"))}


def find_model(model: str | os.PathLike[str]) -> Path:
    """A shipped model's name always means that model; write `./fall` for a file of that name."""
    return shipped_models().get(os.fspath(model), Path(model))


def load_model(model: str | os.PathLike[str]) -> Model:
    """Open a model file, or a shipped model by its name."""
    path = find_model(model)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise ModelError(
            "{path}: cannot open the model ({cause}). Give the path of a model file, or a "
            "shipped model's name: {names}",
            path=path,
            cause=os_cause(error),
            names=", ".join(shipped_models()),
        ) from error
    return read_model(content, path)


def read_model(content: bytes, path: Path) -> Model:
    if len(content) > MAX_MODEL_BYTES:
        raise ModelError(
            "{path}: a model file may be {most} MB at most",
            path=path,
            most=MAX_MODEL_BYTES // 2**20,
        )
    try:
        return _with_kind_checked(Model(parse_json(content)))
    except ModelError as error:
        raise ModelError(
            "{path}: cannot use this model: {error}", path=path, error=error
        ) from error
    except ValueError as error:
        raise ModelError(
            "{path}: this is damaged, or is not a model file: {error}. Copy or train it again.",
            path=path,
            error=error,
        ) from error


def _with_kind_checked(model: Model) -> Model:
    if model.kind == "table" and not model.extractor_settings:
        return model  # There is nothing to check, and loading numpy would slow a cold start.
    root = Node(model.document)
    kind = find_kind(root["kind"].choice(KIND_NAMES))
    try:
        kind.make_extractor(model.extractor_settings)
    except ValueError as error:
        root.get("extractor", {}).fail(Message("is wrong: {error}", error=error))
    for name in model.inputs:
        if kind.features is not None and name not in kind.features:
            root["inputs"].fail(
                Message(
                    "has {name!r}, which the {kind} extractor does not give",
                    name=name,
                    kind=model.kind,
                )
            )
    return model

"""Reading the YAML that people type, and writing files that appear whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from videosegmenter.errors import UserError
from videosegmenter.limits import MAX_YAML_VALUES


class _StrictLoader(yaml.SafeLoader):
    """A safe loader that refuses a repeated key, where PyYAML would keep the last value."""

    def construct_document(self, node: yaml.Node) -> Any:
        """Count the values first, since a few aliases can stand for billions of them, or for a loop."""
        pending, count = [node], 0
        while pending:
            count += 1
            if count > MAX_YAML_VALUES:
                raise yaml.YAMLError(f"with each alias written out, it has over {MAX_YAML_VALUES:,} values")
            if isinstance(item := pending.pop(), yaml.CollectionNode):
                pending += item.value if isinstance(item, yaml.SequenceNode) else [v for _, v in item.value]
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key '{key.value}' is repeated", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# The official Segmenter's variant.yml tags one list so. Reading it as a list builds no object.
_StrictLoader.add_constructor(
    "tag:yaml.org,2002:python/tuple", _StrictLoader.yaml_constructors["tag:yaml.org,2002:seq"]
)


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML file whose top level is a mapping."""
    try:
        with path.open("rb") as file:
            content = yaml.load(file, _StrictLoader)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Check the path.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}. Correct the file.") from error
    if not isinstance(content, dict):
        raise UserError(f"{path} must hold 'key: value' lines at its top level.")
    return content


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    """Write strict JSON atomically."""
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")

"""Components by name. Configs and checkpoints hold these names, never an import path."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from videosegmenter.errors import UserError, suggest


@dataclass(frozen=True)
class Registry:
    """The `COMPONENT` of each module in a package, and the entry points of the group `videosegmenter.<kind>`."""

    kind: str
    package: str

    def _built_in(self) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(importlib.import_module(self.package).__path__)]

    def names(self) -> list[str]:
        """List every name that `get` accepts."""
        return sorted({*self._built_in(), *entry_points(group=f"videosegmenter.{self.kind}").names})

    @cache  # noqa: B019 - registries live as long as the program
    def get(self, name: str) -> Any:
        """Import one component."""
        if name in self._built_in():
            return importlib.import_module(f"{self.package}.{name}").COMPONENT
        for entry in entry_points(group=f"videosegmenter.{self.kind}", name=name):
            return entry.load()
        raise UserError(f"Unknown {self.kind} '{name}'. {suggest(name, self.names())}")


DATASETS = Registry("dataset", "videosegmenter.data.datasets")
ENCODERS = Registry("encoder", "videosegmenter.models.encoders")
DECODERS = Registry("decoder", "videosegmenter.models.decoders")
TEMPORAL = Registry("temporal", "videosegmenter.models.temporal")

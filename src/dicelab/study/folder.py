"""A run folder: the notebooks' files, their summaries, and a manifest of what made them.

A notebook's entry in the manifest is written after its files, and holds their hashes and those
of its inputs. So a file that is half-made, edited or out of date never passes for a good one.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from dicelab.files.disk import LOCK, sha256, sole_writer, write_json, write_whole
from dicelab.study import catalogue

FORMAT = 1
MANIFEST = "manifest.json"
# `dicelab run` holds a folder's lock from start to end, and names it here for its own notebooks.
LOCK_HELD = "DICELAB_LOCK_HELD"

Json = dict[str, Any]


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()

    def is_vacant(self) -> bool:
        """Whether there is nothing here yet, the lock aside."""
        if self.path.is_dir():
            return all(entry.name == LOCK for entry in self.path.iterdir())
        return not self.path.exists()

    def steps(self) -> dict[str, Json]:
        """For each notebook that has run: its rules, parameters, inputs and outputs."""
        path = self.path / MANIFEST
        if not path.exists():
            return {}
        try:
            manifest = json.loads(path.read_bytes())
            version, steps = int(manifest["format"]), manifest.get("steps", {})
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{path} is not a dicelab manifest. Choose another folder.") from None
        if version > FORMAT:
            raise ValueError(f"{path} has format {version}, from a newer dicelab. Please upgrade.")
        return steps

    def check(self, name: str) -> None:
        """Refuse a notebook's files unless they, and all that they came from, are current."""
        steps = self.steps()
        if name not in steps:
            raise ValueError(f"{name} has not been run in {self.path}. Run it first.")
        step = steps[name]
        for earlier, inputs in step["inputs"].items():
            self.check(earlier)
            if (steps[earlier]["outputs"], steps[earlier]["rules"]) != (inputs, step["rules"]):
                raise ValueError(f"{earlier} has changed since {name} was run. Rerun {name}.")
        for file, digest in step["outputs"].items():
            if not (self.path / file).is_file() or sha256(self.path / file) != digest:
                raise ValueError(f"{self.path / file} is missing or was edited. Rerun {name}.")
        if not self._summary_path(name).is_file():
            raise ValueError(f"{self._summary_path(name)} is missing. Rerun {name}.")

    def summary(self, name: str) -> Json:
        return json.loads(self._summary_path(name).read_bytes())

    def save(self, name: str, step: Json, files: dict[str, bytes], summary: Json) -> None:
        """Store one notebook's results. Call this while `writing`."""
        steps = self.steps()
        # A file that is nobody's output was put here by the user, unless a save was cut short.
        ours = {file for other in steps.values() for file in other["outputs"]}
        for file in files.keys() - ours:
            if (self.path / file).exists() and (self.path / file).read_bytes() != files[file]:
                raise ValueError(
                    f"{self.path / file} is not from this run. Move it, or choose another folder."
                )
        for file, content in files.items():
            write_whole(self.path / file, content)
        write_json(self._summary_path(name), summary)
        steps[name] = step | {"outputs": {file: sha256(self.path / file) for file in files}}
        self._write_manifest(steps)

    def copy_parts(self, source: "Folder") -> None:
        """Take over Parts 1 to 4 from another folder."""
        for name, step in source.steps().items():
            if name in catalogue.PARTS:
                files = {file: (source.path / file).read_bytes() for file in step["outputs"]}
                self.save(name, step, files, source.summary(name))

    def clear(self) -> None:
        """Remove what the manifest lists, and nothing else."""
        steps = self.steps()
        self._write_manifest({})
        for name, step in steps.items():
            self._summary_path(name).unlink(missing_ok=True)
            for file in step["outputs"]:
                (self.path / Path(file).name).unlink(missing_ok=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self.path.is_relative_to(catalogue.SHIPPED / "data"):
            raise ValueError(
                "data/ holds the shipped run and is never written. Use another folder."
            )
        held = os.environ.get(LOCK_HELD) == str(self.path)
        with nullcontext() if held else sole_writer(self.path, wait=2):
            yield

    def _summary_path(self, name: str) -> Path:
        return self.path / "summaries" / f"{name}.json"

    def _write_manifest(self, steps: dict[str, Json]) -> None:
        write_json(self.path / MANIFEST, {"format": FORMAT, "steps": dict(sorted(steps.items()))})

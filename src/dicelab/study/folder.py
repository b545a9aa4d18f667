"""A run folder: the notebooks' files, their summaries, and a manifest of what made them.

A notebook's entry in the manifest is written after its files, and holds their hashes and those
of its inputs. So a file that is half-made, edited or out of date never passes for a good one.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock

import dicelab
from dicelab import brief
from dicelab.files.disk import (
    LOCK,
    contents,
    read_json,
    sha256,
    sole_writer,
    write_json,
    write_whole,
)
from dicelab.files.places import SHIPPED
from dicelab.reals import is_finite
from dicelab.refusals import Refusal

FORMAT = 1
MANIFEST = "manifest.json"

Json = dict[str, Any]


class Folder:
    def __init__(self, path: Path, is_shared: bool = False) -> None:
        """A folder `is_shared` if other notebooks may write to it while this one reads."""
        self.path = path.expanduser().resolve()
        self._is_shipped = self.path.is_relative_to(SHIPPED / "data")
        self._is_shared = is_shared and not self._is_shipped
        self._turn = FileLock(self.path / "summaries" / LOCK, timeout=600)

    def is_vacant(self) -> bool:
        """Whether there is nothing here yet."""
        if self.path.is_dir():
            return not contents(self.path)
        return not self.path.exists()

    def steps(self) -> dict[str, Json]:
        """For each notebook that has run: its rules, parameters, inputs and outputs."""
        path = self.path / MANIFEST
        if not path.exists():
            return {}
        manifest = self._read(path, "Choose another folder.")
        version = manifest.get("format")
        steps = manifest.get("steps", {})
        if not isinstance(version, int) or not isinstance(steps, dict):
            raise Refusal(f"{path} is not a dicelab manifest. Choose another folder.")
        if version > FORMAT:
            raise Refusal(f"{path} has format {version}, from a newer dicelab. Please upgrade.")
        return steps

    def check(self, name: str) -> None:
        """Refuse a notebook's files unless they, and all that they came from, are current."""
        steps = self.steps()
        if name not in steps:
            raise Refusal(f"{name} has not been run in {self.path}. Run it first.")
        step = steps[name]
        for earlier, inputs in step["inputs"].items():
            self.check(earlier)
            other_rules = steps[earlier]["rules"] not in (None, step["rules"])
            if steps[earlier]["outputs"] != inputs or other_rules:
                raise Refusal(f"{earlier} has changed since {name} was run. Rerun {name}.")
        for file, digest in step["outputs"].items():
            if (
                not (self.path / file).is_file()
                or sha256((self.path / file).read_bytes()) != digest
            ):
                raise Refusal(f"{self.path / file} is missing or was edited. Rerun {name}.")
        self.summary(name)

    def summary(self, name: str) -> Json:
        return self._read(self._summary_path(name), f"Rerun {name}.")

    def save(self, name: str, step: Json, files: dict[str, bytes], summary: Json) -> None:
        """Store one notebook's results. Call this while `writing`."""
        steps = self.steps()
        # A file that is nobody's output was put here by the user, unless a save was cut short.
        ours = {file for other in steps.values() for file in other["outputs"]}
        for file in files.keys() - ours:
            if (self.path / file).exists() and (self.path / file).read_bytes() != files[file]:
                raise Refusal(
                    f"{self.path / file} is not from this run. Move it, or choose another folder."
                )
        for file, content in files.items():
            write_whole(self.path / file, content)
        head = {"format": FORMAT, "rules": step["rules"], "parameters": step["parameters"]}
        write_json(self._summary_path(name), head | summary)
        steps[name] = step | {"outputs": {file: sha256(files[file]) for file in files}}
        self._write_manifest(steps)

    def add_figures(self, name: str, parameters: Json, figures: Json) -> None:
        """Store what a notebook recorded, whether or not it saved anything itself."""
        if name in self.steps():
            summary = self.summary(name)
            write_json(
                self._summary_path(name), summary | {"figures": summary["figures"] | figures}
            )
        else:
            step = {"rules": None, "parameters": parameters, "inputs": {}}
            self.save(
                name, step, {}, {"needs": [], "figures": figures, "timings": {}, "spread": {}}
            )

    def copy_from(self, source: "Folder", names: Iterable[str]) -> None:
        for name in names:
            step = source.steps()[name]
            files = {file: (source.path / file).read_bytes() for file in step["outputs"]}
            self.save(name, step, files, source.summary(name))

    def clear(self) -> None:
        """Remove what the manifest lists, and nothing else."""
        for name, step in self.steps().items():
            self._summary_path(name).unlink(missing_ok=True)
            for file in step["outputs"]:
                (self.path / Path(file).name).unlink(missing_ok=True)
        self._write_manifest({})  # last, so that a file that would not go is still known for ours

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self._is_shipped:
            raise Refusal("data/ holds the shipped run and is never written. Use another folder.")
        held = brief.current().get("folder") == str(self.path)  # by the command, for its notebooks
        with ExitStack() as locks:
            if not held:
                locks.enter_context(sole_writer(self.path, wait=2))
            if self._is_shared:
                locks.enter_context(self.taking_turns())
            yield

    def taking_turns(self) -> FileLock:
        """A second lock, which a notebook holds only while it reads or replaces these files."""
        (self.path / "summaries").mkdir(parents=True, exist_ok=True)
        return self._turn

    def _read(self, path: Path, remedy: str) -> Json:
        """Windows cannot replace a file that is being read, so readers wait their turn too."""
        may_change = self._is_shared and os.access(self.path, os.W_OK)
        with self.taking_turns() if may_change else nullcontext():
            return read_json(path, remedy)

    def _summary_path(self, name: str) -> Path:
        return self.path / "summaries" / f"{name}.json"

    def _write_manifest(self, steps: dict[str, Json]) -> None:
        write_json(self.path / MANIFEST, {"format": FORMAT, "steps": dict(sorted(steps.items()))})


def rules_to_json(rules: Any) -> Json | None:
    return rules and {"game": type(rules).__name__, **asdict(rules)}


def rules_from_json(saved: Json | None) -> Any:
    if saved is None:
        return None
    return getattr(dicelab, saved["game"])(**{k: v for k, v in saved.items() if k != "game"})


def stored(value: Any) -> Any:
    """A parameter's value as JSON can hold it."""
    if isinstance(value, list | tuple):
        return [stored(item) for item in value]
    if isinstance(value, dict):
        return {str(key): stored(item) for key, item in value.items()}
    if value is None or isinstance(value, int | str) or (type(value) is float and is_finite(value)):
        return value
    return f"function {getattr(value, '__name__', '')}" if callable(value) else str(value)

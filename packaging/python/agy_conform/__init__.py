"""A fake of Google's Antigravity CLI for tests. The `agy-conform` binary does all the work."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, Protocol, TypedDict, Union

__all__ = ["Call", "FakeAgy", "FakeAgyError", "FakeAgyFactory", "Script", "Subject", "binary", "shim"]

Script = Union[str, "os.PathLike[str]", Mapping[str, Any]]
"""The path of a script, or its content."""

Subject = Union[str, "os.PathLike[str]"]
"""A release of the fake, such as `1.3.3`, or a real agy: `release@1.5.20`, `agy` or a path."""


class FakeAgyError(Exception):
    """A release, situation or script that the fake does not accept, or a folder in which it cannot run."""


class Call(TypedDict):
    """One line of the journal."""

    id: str
    pid: int
    version: str
    args: list[str]
    cwd: str
    terminal: bool
    stdin: str | None
    prompts: list[str]
    earlier_outcomes: list[str]
    conversation_id: str | None
    deadline_seconds: float | None
    situation: str | None
    happened: bool
    outcome: str
    note: str | None
    exit: int | None


@dataclass(frozen=True)
class FakeAgy:
    path: Path
    version: str
    home: Path
    journal: Path
    changes: Mapping[str, str | None]
    """The variables to set, and with `None` to remove, for a program that is to call this agy."""

    @property
    def calls(self) -> list[Call]:
        """The calls so far, in the order in which they started."""
        calls: list[Call] = _run("journal", str(self.journal))
        return calls


class FakeAgyFactory(Protocol):
    """The type of the `fake_agy` fixture."""

    def __call__(
        self,
        version: Subject | None = None,
        situation: str | None = None,
        script: Script | None = None,
        realistic: int | None = None,
    ) -> FakeAgy: ...


@cache
def binary() -> Path:
    """The `agy-conform` of this package, whether or not it is on PATH."""
    files = distribution("agy-conform").files or []
    return next(Path(file.locate()).resolve() for file in files if file.name in ("agy-conform", "agy-conform.exe"))


def shim(
    folder: Path,
    home: Path,
    version: Subject | None = None,
    situation: str | None = None,
    script: Script | None = None,
    realistic: int | None = None,
) -> FakeAgy:
    """Writes a fake agy into `folder`. The default release is that of `agy-conform exec --as`, or the newest.

    `version` may also name a real agy to stand behind the shim: `release@1.5.20`, `agy` or a path.
    `realistic` is a seed. With it the fake keeps a real agy's pace, and varies what agy varies by chance.
    """
    seed = None if realistic is None else str(realistic)
    journal = folder.absolute() / "journal.jsonl"
    if isinstance(script, Mapping):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "script.json").write_text(json.dumps(dict(script), default=os.fspath), encoding="utf-8")
        script = folder / "script.json"
    flags = {"as": version, "situation": situation, "script": script, "realistic": seed, "journal": journal, "home": home}
    given = [f"--{name}={os.fspath(value)}" for name, value in flags.items() if value is not None]
    made = _run("shim", "--json", *given, "--", str(folder))
    return FakeAgy(Path(made["path"]), made["version"], home, journal, made["env"])


def _run(*args: str) -> Any:
    done = subprocess.run([binary(), *args], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise FakeAgyError(done.stderr.strip())
    return json.loads(done.stdout)

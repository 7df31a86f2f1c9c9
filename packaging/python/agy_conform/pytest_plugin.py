"""The `fake_agy` fixture."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from . import FakeAgy, FakeAgyFactory, Script, Subject, shim


@pytest.fixture
def fake_agy(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Iterator[FakeAgyFactory]:
    """`fake_agy(version=, situation=, script=, realistic=)` puts a fake agy first on PATH, and moves HOME."""
    root = tmp_path_factory.mktemp("fake-agy")

    def make(
        version: Subject | None = None,
        situation: str | None = None,
        script: Script | None = None,
        realistic: int | None = None,
    ) -> FakeAgy:
        agy = shim(Path(tempfile.mkdtemp(dir=root)), root / "home", version, situation, script, realistic)
        for name, value in agy.changes.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, value)
        return agy

    yield make
    # A fake that still runs ends when its files go. Until then Windows keeps its program.
    shutil.rmtree(root, ignore_errors=True)

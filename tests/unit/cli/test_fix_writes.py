"""`fix --write` changes all files or none, and never one that isn't what it judged."""

import os
from pathlib import Path

import pytest
import yaml

from resource_policy.commands import fix
from tests.commands import cli
from tests.lab import objects

STRICT = objects.policy("p", {}, qos={"minimum": "Guaranteed"})


@pytest.fixture
def folder(tmp_path):
    (home := tmp_path / "deploy").mkdir()
    for name in "abc":
        manifest = objects.pod("ns", name, {"requests": {"cpu": 1, "memory": "1Gi"}})
        (home / f"{name}.yaml").write_text(yaml.safe_dump(manifest))
    (home / "policy.yaml").write_text(yaml.safe_dump(STRICT))
    return home


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.parametrize("name", ["b.yaml", "policy.yaml"])
@pytest.mark.parametrize("saved", [lambda text: text.replace("1Gi", "8Gi") + "#", lambda _: "a: ["])
def test_a_file_that_is_saved_during_the_run_survives(folder, monkeypatch, name, saved):
    before, mending = contents(folder), fix.mending

    def meanwhile(*arguments):
        (folder / name).write_text(saved(before[name]))
        return mending(*arguments)

    monkeypatch.setattr(fix, "mending", meanwhile)
    ran = cli("fix", folder, "--write")
    assert (ran.code, ran.out, contents(folder)) == (2, "", before | {name: saved(before[name])})
    assert f"{name}: nothing was changed, as it was saved meanwhile" in ran.err


def fail_to_replace(file, monkeypatch):
    replace = Path.replace

    def failing(source, target):
        if target == file:
            raise OSError(16, "Device or resource busy")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)


@pytest.mark.parametrize(
    ("obstruct", "words"),
    [
        (lambda file, _: file.chmod(0o444), "is read-only"),
        (lambda file, _: os.link(file, file.parents[1] / "twin"), "has another hard link"),
        (fail_to_replace, "can't be replaced: Device or resource busy"),
    ],
)
def test_if_the_second_of_three_files_cannot_be_replaced_none_is(
    folder, monkeypatch, obstruct, words
):
    before = contents(folder)
    obstruct(folder / "b.yaml", monkeypatch)
    ran = cli("fix", folder, "--write")
    assert (ran.code, ran.out, contents(folder)) == (2, "", before)
    assert f"b.yaml: nothing was changed, as it {words}" in ran.err


def test_a_file_keeps_its_owner_and_gets_a_new_time(folder):
    file = folder / "a.yaml"
    owner = (
        (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), [os.getegid(), *os.getgroups()][-1])
    )
    os.chown(file, *owner)
    os.utime(file, (1, 1))
    assert cli("fix", folder, "--write").code == 0 and "limits" in file.read_text()
    assert (file.stat().st_uid, file.stat().st_gid) == owner and file.stat().st_mtime > 1

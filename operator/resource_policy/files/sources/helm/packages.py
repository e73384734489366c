"""A chart as a folder or as a package."""

import io
import shutil
import tarfile
from collections.abc import Mapping
from pathlib import Path

from resource_policy.files.errors import InputError

Files = Mapping[str, bytes]


def files_of(chart: Path) -> Files:
    """Of a folder, only those that bear on its values."""
    try:
        return _in_folder(chart) if chart.is_dir() else in_package(chart.read_bytes())
    except (OSError, EOFError, tarfile.TarError) as error:
        raise InputError(f"can't read the chart: {error}", str(chart)) from None


def in_package(data: bytes) -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(data)) as package:
        streams = ((m.name, package.extractfile(m)) for m in package if m.isfile())
        return {name.partition("/")[2]: stream.read() for name, stream in streams if stream}


def copy_chart(chart: Path, copy: Path) -> None:
    """The copy is a folder."""
    if chart.is_dir():
        skipped = shutil.ignore_patterns(".git")
        shutil.copytree(chart, copy, ignore=skipped, copy_function=shutil.copyfile)
        for folder in (copy, *copy.rglob("*/")):
            folder.chmod(0o700)
        return
    for name, data in files_of(chart).items():
        if (file := (copy / name).resolve()).is_relative_to(copy.resolve()):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)


def _in_folder(folder: Path) -> Files:
    parts = (folder / name for name in ("Chart.yaml", "values.yaml"))
    found = (*parts, *folder.glob("templates/**/*"), *folder.glob("charts/*.tgz"))
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in found if p.is_file()}
    for inner in (chart.parent for chart in folder.glob("charts/*/Chart.yaml")):
        files |= {f"charts/{inner.name}/{name}": data for name, data in _in_folder(inner).items()}
    return files

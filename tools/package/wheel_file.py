"""Writes a folder as a wheel, described by pyproject.toml."""

import base64
import csv
import hashlib
import shutil
import tomllib
import zipfile
from pathlib import Path

# The glibc is the sysroot's in environment.yml.
PLATFORM = "manylinux_2_28_x86_64"


def describe(info: Path, version: str, tag: str) -> None:
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    metadata = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {version}",
        f"Summary: {project['description']}",
        f"License-Expression: {project['license']}",
        "License-File: LICENSE",
        f"Requires-Python: {project['requires-python']}",
        *(f"Provides-Extra: {extra}" for extra in extras),
        *(
            f'Requires-Dist: {need}; extra == "{extra}"'
            for extra in extras
            for need in extras[extra]
        ),
        "Description-Content-Type: text/markdown",
        "",
        Path(project["readme"]).read_text(encoding="utf-8"),
    ]
    scripts = [f"{name} = {function}" for name, function in project["scripts"].items()]
    wheel = ["Wheel-Version: 1.0", "Generator: sandur", "Root-Is-Purelib: false", f"Tag: {tag}"]
    (info / "licenses").mkdir(parents=True)
    shutil.copy("LICENSE", info / "licenses")
    files = {
        "METADATA": metadata,
        "WHEEL": wheel,
        "entry_points.txt": ["[console_scripts]", *scripts],
    }
    for name, lines in files.items():
        (info / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def fingerprint(file: Path) -> str:
    digest = hashlib.sha256(file.read_bytes()).digest()
    return "sha256=" + base64.urlsafe_b64encode(digest).decode().rstrip("=")


def write_wheel(root: Path, version: str, python_tag: str, output: Path) -> Path:
    tag = f"{python_tag}-{PLATFORM}"
    info = root / f"sandur-{version}.dist-info"
    describe(info, version, tag)
    files = sorted(file for file in root.rglob("*") if file.is_file())
    record = info / "RECORD"
    rows = [(file.relative_to(root), fingerprint(file), file.stat().st_size) for file in files]
    with record.open("w", newline="") as stream:
        csv.writer(stream).writerows([*rows, (record.relative_to(root), "", "")])
    wheel = output / f"sandur-{version}-{tag}.whl"
    with zipfile.ZipFile(
        wheel, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        for file in [*files, record]:
            archive.write(file, file.relative_to(root))
    return wheel

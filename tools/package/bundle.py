"""Gives binaries their own copies of the toolchain's libraries.

The process that loads them may hold another Arrow, DuckDB or libstdc++. The loader matches files by
name and symbols by name, whichever file they came from, so the copies get new names for both.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLCHAIN = Path(os.environ["SANDUR_ENV"])
# Taken from the user's machine. A process must have only one unwinder, so libgcc_s is among them.
SYSTEM_LIBRARY = re.compile(r"(ld-linux-x86-64|lib(c|dl|gcc_s|m|pthread|resolv|rt|util))\.so")
# src/query/duckdb_api.cc opens this at run time, and knows how it and its symbols are renamed.
DUCKDB = "libduckdb.so"
# Parts of these packages are compiled in, and no file of theirs is copied.
COMPILED_IN = {"cli11", "nanobind", "nlohmann_json"}
TERMINFO = b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_needed(binaries: Iterable[Path]) -> set[str]:
    """Directly or not, and apart from the system's."""
    found = {DUCKDB}
    pending = [*binaries, TOOLCHAIN / "lib" / DUCKDB]
    while pending:
        for name in re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "-d", pending.pop())):
            if name not in found and not SYSTEM_LIBRARY.match(name):
                found.add(name)
                pending.append(TOOLCHAIN / "lib" / name)
    return found


def symbols(binary: Path, *options: str) -> set[str]:
    lines = output_of("nm", "--dynamic", "--portability", *options, binary).splitlines()
    # Kind A is the name of a version, and what has a GLIBC version is the system's.
    return {
        name.partition("@")[0]
        for name, kind, *_ in map(str.split, lines)
        if kind != "A" and "@GLIBC_" not in name
    }


def forget_toolchain(library: Path) -> None:
    """Conda writes its own folder into libraries, as where to look for settings and data."""
    prefix = os.fsencode(TOOLCHAIN)

    def replace(match: re.Match[bytes]) -> bytes:
        text = match[0].rstrip(b"\0").replace(prefix + b"/share/terminfo", TERMINFO)
        text = text.replace(prefix, b"/usr")
        if len(text) >= len(match[0]):
            raise ValueError(f"{library.name} has no room for {text!r}")
        return text.ljust(len(match[0]), b"\0")

    content = re.sub(re.escape(prefix) + rb"[^\0]*\0+", replace, library.read_bytes())
    if library.name.startswith("libtinfo"):
        # Conda files xterm's description as 78/xterm, and Linux distributions as x/xterm.
        content = content.replace(b"./%02x", b"././%c")
    library.write_bytes(content)


def write_licences(libraries: Iterable[str], folder: Path) -> None:
    files = {f"lib/{(TOOLCHAIN / 'lib' / name).resolve().name}" for name in libraries}
    files.add("share/zoneinfo/tzdata.zi")
    folder.mkdir()
    lines = []
    for record in sorted(TOOLCHAIN.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if package["name"] in COMPILED_IN or files.intersection(package["files"]):
            lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
            # Gone if the user has emptied conda's cache.
            if (texts := Path(package["extracted_package_dir"], "info", "licenses")).is_dir():
                shutil.copytree(texts, folder / package["name"])
    (folder / "README").write_text("".join(lines))


def bundle(binaries: Collection[Path], home: Path, shared: Collection[str] = ()) -> None:
    """Copies what `binaries` need into `home`, and edits them to use it.

    The libraries in `shared` keep their names, so that the rest of the process can use them too.
    """
    lib = home / "lib"
    libraries = libraries_needed(binaries)
    private = {name: name.replace(".so", "-sandur.so", 1) for name in libraries - set(shared)}
    copies = {lib / private.get(name, name): TOOLCHAIN / "lib" / name for name in libraries}

    def defined_by(names: Iterable[str]) -> set[str]:
        return set().union(*(symbols(TOOLCHAIN / "lib" / name, "--defined-only") for name in names))

    renamed = defined_by(private) - defined_by(shared)

    def edit(binary: Path) -> None:
        if binary in copies:
            output_of("strip", "--strip-unneeded", "-o", binary, copies[binary])
            forget_toolchain(binary)
            output_of("patchelf", "--set-soname", binary.name, binary)
        replacements = [word for pair in private.items() for word in ("--replace-needed", *pair)]
        output_of("patchelf", *replacements, binary)
        # Unlike a RUNPATH, an RPATH comes before $LD_LIBRARY_PATH.
        rpath = f"$ORIGIN/{os.path.relpath(lib, binary.parent)}"
        output_of("patchelf", "--force-rpath", "--set-rpath", rpath, binary)
        with tempfile.NamedTemporaryFile("w") as pairs:
            pairs.writelines(f"{name} sandur_{name}\n" for name in symbols(binary) & renamed)
            pairs.flush()
            output_of("patchelf", "--rename-dynamic-symbols", pairs.name, binary)

    lib.mkdir(parents=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(edit, [*binaries, *sorted(copies)]))
    # Where this libstdc++ looks for time zones: beside its own folder.
    (home / "share" / "zoneinfo").mkdir(parents=True)
    shutil.copy(TOOLCHAIN / "share" / "zoneinfo" / "tzdata.zi", home / "share" / "zoneinfo")
    write_licences(libraries, home / "licenses")

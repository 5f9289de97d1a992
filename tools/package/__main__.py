"""Makes a wheel and a tarball that need nothing but Linux with glibc 2.28."""

import argparse
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

from tools.package.bundle import bundle, output_of
from tools.package.wheel_file import write_wheel

BUILD = Path(os.environ["SANDUR_BUILD"])
PROGRAM = BUILD / "bin" / "sandur"


def stripped_copy(binary: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    output_of("strip", "--strip-unneeded", "-o", folder / binary.name, binary)
    return folder / binary.name


def python_tag(module: Path) -> str:
    abi = module.name.split(".")[1]  # "abi3" or "cpython-311-x86_64-linux-gnu"
    return "cp312-abi3" if abi == "abi3" else "cp{0}-cp{0}".format(abi.split("-")[1])


def make_wheel(root: Path, version: str, output: Path) -> Path:
    (module,) = (BUILD / "python" / "sandur").glob("*.so")
    shutil.copytree("python/sandur", root / "sandur", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy("tools/package/command.py", root / "_sandur_command.py")
    home = root / "sandur.libs"
    bundle([stripped_copy(module, root / "sandur"), stripped_copy(PROGRAM, home / "bin")], home)
    return write_wheel(root, version, python_tag(module), output)


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = "root"
    return entry


def make_tarball(root: Path, version: str, output: Path) -> Path:
    output_of("cmake", "--install", BUILD, "--prefix", root, "--strip")
    # The C++ API passes strings, streams and exceptions, so the program must share its libstdc++.
    binaries = [root / "bin" / "sandur", root / "lib" / "libsandur.so"]
    bundle(binaries, root / "lib" / "sandur", shared=["libstdc++.so.6"])
    name = f"sandur-{version}-linux-x86_64"
    tarball = output / f"{name}.tar.gz"
    with tarfile.open(tarball, "w:gz", compresslevel=1) as archive:
        archive.add(root, name, filter=without_owner)
    return tarball


def main() -> None:
    makers = {"wheel": make_wheel, "tarball": make_tarball}
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument("kind", nargs="?", choices=makers, help="make only this one")
    parser.add_argument("--output", type=Path, default=Path("dist"), metavar="FOLDER")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    version = output_of(PROGRAM, "--version").split()[-1]
    for kind in [options.kind] if options.kind else makers:
        with tempfile.TemporaryDirectory() as folder:
            print(makers[kind](Path(folder, "root"), version, options.output))


if __name__ == "__main__":
    main()

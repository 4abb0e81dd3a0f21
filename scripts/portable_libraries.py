"""Readies the libraries from conda-forge that an unpacked wheel needs, for auditwheel to put into it.

Those in C++ need a later libstdc++ than the old systems have, and auditwheel brings no library of that name along.
So the wheel gets its own under another name. Its symbols get versions of their own too, so that nothing binds to the
wrong one where Python has loaded both. Highway needs a later libgcc, and gets one in the same way. All else keeps the
system's, since a process can have only one unwinder.
"""

import argparse
import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashTable


class Runtime(NamedTuple):
    name: str
    versions: dict[bytes, bytes]  # how the names of the system's begin, and of our own
    users: str  # a pattern for the names of the files that take our own

    @property
    def own_name(self) -> str:
        return self.name.replace("lib", "libslidemill-")


RUNTIMES = (
    Runtime("libstdc++.so.6", {b"GLIBCXX_": b"SMILCXX_", b"CXXABI_": b"SMLABI_"}, "*"),
    Runtime("libgcc_s.so.1", {b"GCC_": b"SML_"}, "libhwy.*"),
)
LEFT_TO_THE_SYSTEM = "libz.so.1"
COMPILED_IN = ("cereal", "cli11", "cpp-httplib", "cuda-cudart-static_linux-64", "libhwy", "nanoflann", "nlohmann_json")
ALSO_HELD = (
    ("Apache Arrow", "Apache-2.0, with the licences in slidemill/share/doc/slidemill/arrow"),
    ("Chart.js", "MIT. Copyright (c) Chart.js Contributors"),
    ("Leaflet", "BSD-2-Clause. Copyright (c) Volodymyr Agafonkin and CloudMade"),
    ("nanobind", "BSD-3-Clause. Copyright (c) Wenzel Jakob"),
    ("OpenSlide", "LGPL-2.1-only, with the licences in slidemill/share/doc/slidemill/openslide"),
)


def patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output(["patchelf", *arguments], text=True)


def needed_by(files: list[Path], prefix: Path) -> set[Path]:
    found: set[Path] = set()
    waiting, own_names = list(files), {file.name for file in files}
    while waiting:
        names = patchelf("--print-needed", waiting.pop()).split()
        names = [name for name in names if name != LEFT_TO_THE_SYSTEM and name not in own_names]
        new = {prefix / "lib" / name for name in names} - found
        new = {library for library in new if library.exists()}
        found |= new
        waiting += new
    return found


def without_prefix(contents: bytes, prefix: Path) -> bytes:
    """conda writes its folder into the libraries. The OpenCL loader, for one, is to look in /etc instead."""
    start = bytes(prefix)
    return re.sub(
        re.escape(start) + rb"[^\0]*", lambda text: text[0].replace(start, b"").ljust(len(text[0]), b"\0"), contents
    )


@contextmanager
def editing(path: Path, name: str) -> Iterator[bytearray]:
    """Gives the bytes of a section, which may change but not grow. A section that is absent has none."""
    with path.open("r+b") as file:
        section = ELFFile(file).get_section_by_name(name)
        contents = bytearray(section.data() if section else b"")
        yield contents
        file.seek(section["sh_offset"] if section else 0)
        file.write(contents)


def unshare_symbols(runtime: Path) -> None:
    """The loader would merge "unique" symbols with the system's, whatever their version, and break both locales."""
    symbol_size, binding_at, weak, unique = 24, 4, 2, 10
    with editing(runtime, ".dynsym") as symbols:
        for at in range(binding_at, len(symbols), symbol_size):
            if symbols[at] >> 4 == unique:
                symbols[at] = weak << 4 | symbols[at] & 15


def rename_versions(file: Path, runtime: Runtime) -> None:
    """A version is known by its name, and by the hash of that."""
    hashes = []
    with editing(file, ".dynstr") as names:
        for old, new in runtime.versions.items():
            for version in re.findall(old + rb"[^\0]+", bytes(names)):
                both = (version, version.replace(old, new))
                hashes.append([ELFHashTable.elf_hash(name).to_bytes(4, "little") for name in both])
            names[:] = names.replace(old, new)
    for section in (".gnu.version_d", ".gnu.version_r"):
        with editing(file, section) as versions:
            for old, new in hashes:
                versions[:] = versions.replace(old, new)


def relink(file: Path) -> None:
    for runtime in RUNTIMES:
        if file.name == runtime.own_name or file.match(runtime.users):
            rename_versions(file, runtime)
            patchelf("--replace-needed", runtime.name, runtime.own_name, file)
    within_wheel = [one for one in patchelf("--print-rpath", file).strip().split(":") if one.startswith("$ORIGIN")]
    patchelf("--set-rpath", ":".join(within_wheel) or "$ORIGIN", file)


def write_licences(prefix: Path, libraries: set[Path], folder: Path) -> None:
    held = {str(library.resolve().relative_to(prefix)) for library in libraries}
    packages: list[dict[str, Any]] = [json.loads(file.read_text()) for file in prefix.glob("conda-meta/*.json")]
    rows = list(ALSO_HELD)
    for package in packages:
        if package["name"] in COMPILED_IN or held.intersection(package["files"]):
            rows.append((f"{package['name']} {package['version']}", package["license"]))
            texts = Path(package["extracted_package_dir"]) / "info/licenses"
            if texts.is_dir():
                shutil.copytree(texts, folder / package["name"])
    lines = [f"| {name} | {licence} |" for name, licence in sorted(rows, key=lambda row: row[0].lower())]
    (folder / "LIBRARIES.md").write_text("\n".join(["| The wheel holds | Licence |", "|---|---|", *lines, ""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the conda environment that built the wheel")
    parser.add_argument("wheel", type=Path, help="the unpacked wheel, which is changed")
    parser.add_argument("out", type=Path, help="a new folder for the libraries")
    options = parser.parse_args()
    prefix, out = options.prefix.resolve(), options.out
    out.mkdir()

    own = [file for file in options.wheel.rglob("*") if file.is_file() and file.read_bytes().startswith(b"\x7fELF")]
    libraries = needed_by(own, prefix)
    for library in libraries:
        (out / library.name).write_bytes(without_prefix(library.read_bytes(), prefix))
    subprocess.run(["strip", "--strip-unneeded", *out.iterdir()], check=True)
    for runtime in RUNTIMES:
        file = (out / runtime.name).rename(out / runtime.own_name)
        unshare_symbols(file)
        patchelf("--set-soname", file.name, file)
    for file in [*own, *out.iterdir()]:
        relink(file)
    write_licences(prefix, libraries, next(options.wheel.glob("*.dist-info")) / "licenses")


if __name__ == "__main__":
    main()

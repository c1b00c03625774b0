"""Builds a tarball of Gantry that runs from any folder, on any x86-64 Linux with glibc 2.28.

usage: tarball.py ENVIRONMENT FOLDER [MESON OPTION]...

`./dev dist` runs this on Debian 12. ENVIRONMENT is a conda environment with a sysroot of glibc 2.28
and libraries that were built for it. The script works in FOLDER, and prints the tarball's path.
"""
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parent.parent
BUNDLED = "lib/gantry/bundled"
# The Vulkan loader goes with the machine's drivers, so it is not bundled.
NOT_BUNDLED = {"libvulkan.so.1"}
DEBIAN_HEADERS = ["hip", "ini.h", "spirv"]


def run(*words: str | Path, **variables: str) -> str:
    result = subprocess.run(words, env=os.environ | variables, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"{result.stdout}tarball.py: {words[0]} failed")
    return result.stdout.strip()


def write_native_file(environment: Path, work: Path) -> Path:
    """Shows Meson the environment, and of this system only what does not depend on its glibc."""
    borrowed = work / "debian"
    borrowed.mkdir()
    for name in DEBIAN_HEADERS:
        (borrowed / name).symlink_to(Path("/usr/include") / name)
    # conda-forge has no inih. Debian's static library calls nothing that glibc 2.28 lacks.
    (borrowed / "libinih.a").symlink_to(run("gcc", "-print-file-name=libinih.a"))
    (borrowed / "inih.pc").write_text("Name: inih\nDescription:\nVersion: 0\nLibs: -linih\n")

    sysroot = environment / "x86_64-conda-linux-gnu/sysroot"
    gcc_folder = Path(run("gcc", "-print-libgcc-file-name")).parent
    compiler = ["clang-22", f"--sysroot={sysroot}", f"--gcc-install-dir={gcc_folder}"]
    compile_args = [f"-isystem{environment}/include", f"-isystem{borrowed}"]
    # The SPIR-V plugin prefers the clang of its own LLVM, which here is no place that users have.
    compile_args += ["-UGANTRY_LLVM_BINDIR", '-DGANTRY_LLVM_BINDIR="/usr/lib/llvm-22/bin"']
    link_args = [f"-L{environment}/lib", f"-L{borrowed}", f"-Wl,-rpath,{environment}/lib"]
    native = work / "native.ini"
    native.write_text(f"[binaries]\nc = {compiler}\n"
                      f"[built-in options]\nc_args = {compile_args}\nc_link_args = {link_args}\n")
    return native


def build(environment: Path, work: Path, options: list[str]) -> Path:
    run("meson", "setup", work / "build", SOURCE, "--prefix=/gantry", "--libdir=lib", "--strip",
        f"--native-file={write_native_file(environment, work)}", "-Dwerror=true",
        "-Dauto_features=enabled", "-Dtests=disabled",
        f"-Dllvm-config={environment}/bin/llvm-config", *options,
        PKG_CONFIG_LIBDIR=f"{environment}/lib/pkgconfig:{work}/debian", PKG_CONFIG_PATH="")
    run("meson", "install", "-C", work / "build", "--destdir", work)
    version = json.loads(run("meson", "introspect", "--projectinfo", work / "build"))["version"]
    return (work / "gantry").rename(work / f"gantry-{version}-linux-x86_64")


def is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def bundle_libraries(environment: Path, tree: Path) -> set[str]:
    """Copies in the libraries that the tree needs, and returns their names.

    Each file finds them by its own run path. Nothing sets LD_LIBRARY_PATH, which the compilers that
    Gantry starts would inherit.
    """
    patchelf, folder = environment / "bin/patchelf", tree / BUNDLED
    folder.mkdir()
    names: set[str] = set()
    pending = [path for path in tree.rglob("*") if is_elf(path)]
    while pending:
        path = pending.pop()
        needed = {name for name in run(patchelf, "--print-needed", path).split()
                  if (environment / "lib" / name).exists()} - NOT_BUNDLED
        for name in needed - names:
            pending.append(Path(shutil.copy(environment / "lib" / name, folder)))
        names |= needed
        run(patchelf, "--remove-rpath", path)
        if needed:
            # DT_RPATH wins over a user's LD_LIBRARY_PATH, but also applies to what a library loads.
            # So the HIP runtime gets DT_RUNPATH, and the Vulkan drivers never see our libraries.
            kind = [] if path.parent.name == "runtime" else ["--force-rpath"]
            run(patchelf, *kind, "--set-rpath",
                f"$ORIGIN/{os.path.relpath(folder, path.parent)}", path)
    return names


def copy_licences(environment: Path, package: dict[str, Any], folder: Path) -> None:
    """The recipe names the package's source and holds its patches, as the GNU licences ask."""
    info = Path(package["extracted_package_dir"]) / "info"
    texts = list(info.glob("licenses/*"))
    texts += [environment / name for name in package["files"] if name.startswith("share/licenses")]
    if not texts:
        sys.exit(f"tarball.py: found no licence of {package['name']} in {info}")
    if re.match("GPL-3", package["license"]):
        texts.append(Path("/usr/share/common-licenses/GPL-3"))
    folder.mkdir()
    run("cp", "-rL", *texts, info / "recipe", folder)


def add_licences(environment: Path, tree: Path, libraries: set[str]) -> None:
    folder = tree / "share/doc/gantry/licences"
    folder.mkdir()
    shutil.copy(SOURCE / "LICENSE", tree)
    shutil.copy(SOURCE / "packaging/debian/copyright", folder / "gantry")
    shutil.copy("/usr/share/doc/libinih-dev/copyright", folder / "inih")
    rows = []
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        own = sorted(name for name in libraries if f"lib/{name}" in package["files"])
        if own:
            copy_licences(environment, package, folder / package["name"])
            rows += [f"{name}: {package['name']} {package['version']}, {package['license']}\n"
                     for name in own]
    (folder / "README").write_text(
        f"The libraries in {BUNDLED} are conda-forge's builds, with only their run paths\n"
        "changed. Each package's folder here holds its licence, and the recipe that names its\n"
        "source. The driver also holds inih; the file `gantry` names what else is compiled in.\n\n"
        + "".join(rows))


def main() -> None:
    environment, work = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    work.mkdir()
    tree = build(environment, work, sys.argv[3:])
    add_licences(environment, tree, bundle_libraries(environment, tree))
    tarball = f"{tree}.tar.gz"
    run("tar", "--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--numeric-owner",
        "--mode=u+rwX,go=rX", "--file", tarball, "-C", work, tree.name)
    print(tarball)


main()

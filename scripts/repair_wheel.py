"""Makes a wheel stand alone: repair_wheel.py BUILD_FOLDER WHEEL FOLDER

auditwheel copies the system's libraries into it, and this adds their licences, which it finds
through Debian's package database.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import auditwheel.main
import auditwheel.policy
from auditwheel.libc import Libc

# All that the wheel may expect of a machine.
BASE = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so\.\d+)")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_of(tree: Path) -> set[Path]:
    binaries = [tree / "krigo/libkrigo.so", tree / "krigo/bin/krigo"]
    found = re.findall(r"(\S+) => (/\S+)", run("ldd", *binaries))
    return {Path(path).resolve() for name, path in found if not BASE.fullmatch(name)}


def linked_in(build: Path) -> Path:
    """OpenBLAS, which is inside both binaries."""
    cache = (build / "CMakeCache.txt").read_text()
    return Path(re.findall(r"(?m)^OPENBLAS_ARCHIVE:\w+=(.*)", cache)[0])


def package_of(library: Path) -> list[str]:
    """The name of the binary package, and the name and version of its source."""
    # dpkg may know the file under /lib or under /usr/lib.
    package = run("dpkg-query", "-S", "*" + str(library).removeprefix("/usr")).split(": ")[0]
    fields = "${Package} ${source:Package} ${source:Version}"
    return run("dpkg-query", "-W", "-f", fields, package).split()


def add_licences(tree: Path, build: Path) -> None:
    folder = next(tree.glob("*.dist-info")) / "licenses" / "bundled"
    folder.mkdir(parents=True)
    lines = [
        "The libraries in krigo.libs are unchanged but for their names and search paths, and may",
        "be replaced; OpenBLAS is linked in. Each line gives a library, its licence file and the",
        "system's source package.\n",
    ]
    for library in sorted({*libraries_of(tree), linked_in(build)}):
        package, source, version = package_of(library)
        text = Path("/usr/share/doc", package, "copyright").read_text()
        (folder / f"{package}.txt").write_text(text)
        for common in Path("/usr/share/common-licenses").iterdir():
            if str(common) in text:
                shutil.copyfile(common, folder / common.name)
        lines.append(f"{library.name}  {package}.txt  {source} {version}")
    (folder / "README").write_text("\n".join(lines) + "\n")


def narrow_policy(scratch: Path) -> None:
    """manylinux takes X11 and expat for granted. Cairo needs them, and servers lack them."""
    files = auditwheel.policy._POLICY_JSON_MAP
    policies = json.loads(files[Libc.GLIBC].read_text())
    for policy in policies:
        policy["lib_whitelist"] = list(filter(BASE.fullmatch, policy["lib_whitelist"]))
    files[Libc.GLIBC] = scratch / "policy.json"
    files[Libc.GLIBC].write_text(json.dumps(policies))


def main(build: str, wheel: str, destination: str) -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(sys.executable, "-m", "wheel", "unpack", "-d", scratch, wheel)
        tree = next(scratch.iterdir())
        add_licences(tree, Path(build))
        run(sys.executable, "-m", "wheel", "pack", "-d", scratch, tree)
        narrow_policy(scratch)
        sys.argv[1:] = ["repair", "-w", destination, str(next(scratch.glob("*.whl")))]
        return int(auditwheel.main.main() or 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

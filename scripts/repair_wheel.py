"""Makes a wheel stand alone: repair_wheel.py BUILD_FOLDER WHEEL FOLDER

auditwheel copies the system's libraries into it, and this adds their licences.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import auditwheel.main
import auditwheel.policy
from auditwheel.libc import Libc
from wheel_licences import add_licences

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


def relink_expat(folder: Path) -> None:
    """Debian 12's takes arc4random_buf from glibc 2.36, and nothing else needs more than 2.35.
    Linked anew, it takes that call from libbsd, which Cairo brings along anyway."""
    whole = "-Wl,-soname,libexpat.so.1,-Bsymbolic,-z,defs,--whole-archive"
    libraries = ["-l:libexpat.a", "-Wl,--no-whole-archive", "-l:libbsd.so.0"]
    folder.mkdir()
    run("cc", "-shared", "-s", "-o", folder / "libexpat.so.1", whole, *libraries)
    os.environ["AUDITWHEEL_LD_LIBRARY_PATH"] = str(folder)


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
        libraries = sorted({*libraries_of(tree), linked_in(Path(build))})
        add_licences(next(tree.glob("*.dist-info")), libraries)
        run(sys.executable, "-m", "wheel", "pack", "-d", scratch, tree)
        relink_expat(scratch / "relinked")
        narrow_policy(scratch)
        sys.argv[1:] = ["repair", "-w", destination, str(next(scratch.glob("*.whl")))]
        return int(auditwheel.main.main() or 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

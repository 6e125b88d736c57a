"""The licences of what a wheel bundles: their texts, and one SPDX expression for them all."""

import re
import shutil
import subprocess
from pathlib import Path

GCC_RUNTIME = "GPL-3.0-or-later WITH GCC-exception-3.1"
X_ORG = ["HPND", "HPND-sell-variant", "MIT", "MIT-open-group", "X11"]

# What covers each library's own code. Debian's copyright files also cover tools, tests and
# packaging, and many are free text, so this cannot be drawn from them by program.
LICENCES = {
    "brotlicommon": ["MIT"],
    "brotlidec": ["MIT"],
    "bsd": ["BSD-2-Clause", "BSD-3-Clause", "ISC", "MIT"],
    "cairo": ["(LGPL-2.1-only OR MPL-1.1)", "HPND-sell-variant"],
    "csv": ["LGPL-2.1-or-later"],
    "expat": ["MIT"],
    "fontconfig": ["HPND-sell-variant"],
    "freetype": ["FTL", "MIT"],
    "gfortran": [GCC_RUNTIME],
    "gomp": [GCC_RUNTIME],
    "jansson": ["MIT"],
    "md": ["Beerware", "BSD-2-Clause", "BSD-3-Clause"],
    "openblas": ["BSD-3-Clause"],
    "pixman-1": ["MIT"],
    "png16": ["Libpng", "libpng-2.0"],
    "quadmath": ["LGPL-2.1-or-later"],
    "sleef": ["BSL-1.0"],
    "X11": X_ORG,
    "Xau": ["MIT-open-group"],
    "xcb": ["X11"],
    "xcb-render": ["X11"],
    "xcb-shm": ["X11"],
    "Xdmcp": ["MIT-open-group"],
    "Xext": X_ORG,
    "Xrender": ["HPND-sell-variant"],
}


def name_of(library: Path) -> str:
    return library.name.removeprefix("lib").split(".")[0]


def expression_for(own: str, libraries: list[Path]) -> str:
    unknown = [library.name for library in libraries if name_of(library) not in LICENCES]
    if unknown:
        raise SystemExit(
            f"The wheel would bundle {', '.join(unknown)}, of no known licence. Read its copyright "
            f"file, and add it to LICENCES in {Path(__file__).name}."
        )
    terms = {term for library in libraries for term in LICENCES[name_of(library)]}
    return " AND ".join([own, *sorted(terms - {own})])


def package_of(library: Path) -> list[str]:
    """The name of the binary package, and the name and version of its source."""

    def query(*words: str) -> str:
        return subprocess.check_output(["dpkg-query", *words], text=True)

    # dpkg may know the file under /lib or under /usr/lib.
    package = query("-S", "*" + str(library).removeprefix("/usr")).split(": ")[0]
    return query("-W", "-f", "${Package} ${source:Package} ${source:Version}", package).split()


def copy_texts(folder: Path, libraries: list[Path]) -> None:
    folder.mkdir(parents=True)
    lines = [
        "The libraries in krigo.libs may be replaced. They are the system's but for their names",
        "and search paths, and libexpat is linked anew from its archive. OpenBLAS is linked in.",
        "Each line gives a library, its licence file and the system's source package.\n",
    ]
    for library in libraries:
        package, source, version = package_of(library)
        text = Path("/usr/share/doc", package, "copyright").read_text()
        (folder / f"{package}.txt").write_text(text)
        for common in Path("/usr/share/common-licenses").iterdir():
            if str(common) in text:
                shutil.copyfile(common, folder / common.name)
        lines.append(f"{library.name}  {package}.txt  {source} {version}")
    (folder / "README").write_text("\n".join(lines) + "\n")


def add_licences(dist_info: Path, libraries: list[Path]) -> None:
    metadata = dist_info / "METADATA"
    before, own, after = re.split(
        r"(?m)^License-Expression: (.*)\n", metadata.read_text(), maxsplit=1
    )
    fields = f"License-Expression: {expression_for(own, libraries)}\n"
    folder = dist_info / "licenses" / "bundled"
    copy_texts(folder, libraries)
    fields += "".join(f"License-File: bundled/{file.name}\n" for file in sorted(folder.iterdir()))
    metadata.write_text(before + fields + after)

"""Fails if a private header is included from a layer that may not know it.

Usage: check_layers.py ROOT. The public headers are open to every layer.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

DEVICES = {"base", "device", "kernel"}
IMAGES = DEVICES | {"image"}
# The folders of src/ that each folder may include from, beside its own.
MAY_INCLUDE = {
    "src/base": set(),
    "src/device": DEVICES,
    "src/kernel": DEVICES,
    "src/image": DEVICES,
    "src/gl": IMAGES,
    "src/jpeg": IMAGES,
    "src/display": IMAGES,
    "src/graph": IMAGES,
    "src/ops": IMAGES | {"graph"},
    "src/pipeline": IMAGES | {"graph", "ops"},
    "src/io": {"base"},
    "cli": {"base"},
    "bench": {"base"},
    "python": set(),
    "examples": set(),
    "include": set(),
}
# MJPEG leaves out the standard Huffman tables, so their file is compiled into both libraries.
EXCEPTIONS = {("src/io/camera/mjpeg.c", "jpeg/tables.h")}
BACK_ENDS = ("src/device/cuda/", "src/device/opencl/")


def is_allowed(layer: str, path: str, header: str) -> bool:
    """Both are from the root."""
    if header.startswith(BACK_ENDS):
        return layer == "src/device"
    if header.startswith(layer + "/") or (path, header.removeprefix("src/")) in EXCEPTIONS:
        return True
    return header.startswith(tuple(f"src/{folder}/" for folder in MAY_INCLUDE[layer]))


def faults(root: Path) -> Iterator[str]:
    for folder in sorted(root.glob("src/*/")):
        if folder.relative_to(root).as_posix() not in MAY_INCLUDE:
            yield f"{folder} is not in the table of layers"
    for layer in MAY_INCLUDE:
        for file in sorted((root / layer).rglob("*.[ch]")):
            path = file.relative_to(root).as_posix()
            for name in re.findall(r'^\s*#\s*include ["<](.+?)[">]', file.read_text("utf-8"), re.M):
                places = (place / name for place in (file.parent, root / layer, root / "src"))
                found = next((place.resolve() for place in places if place.is_file()), None)
                if found and not is_allowed(layer, path, found.relative_to(root).as_posix()):
                    yield f"{path} includes {name}, which {layer} may not know"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]).resolve())) or 0)

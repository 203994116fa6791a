"""Compares libraries with their recorded binary interface, through libabigail, or records it.

Functions and enumerators may be added, and a struct that begins with its size may grow at the
end. libabigail's own suppression for that would also hide every other change to such a struct, so
the new members are cut off before it compares.
"""

import argparse
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

PLACE = ("filepath", "line", "column")
AGGREGATES = ("class-decl", "union-decl")
MEMBER_NAMES = "data-member/var-decl"


def make_opaque(definition: ET.Element) -> None:
    del definition[:]
    definition.attrib.pop("size-in-bits", None)
    definition.set("is-declaration-only", "yes")


def reachable(roots: list[ET.Element], types: dict[str, ET.Element]) -> list[ET.Element]:
    found: dict[str, ET.Element] = {}
    waiting = list(roots)
    while waiting:
        for part in waiting.pop().iter():
            for name in (part.get("type-id"), part.get("naming-typedef-id")):
                if name in types and name not in found:
                    found[name] = types[name]
                    waiting.append(types[name])
    return [found[name] for name in sorted(found)]


def read_interface(library: Path, headers: Path) -> ET.Element:
    """What the public headers show of a library, with nothing of its sources or their paths."""
    options = ["--exported-interfaces-only", "--no-corpus-path", "--no-elf-needed"]
    options += ["--no-architecture", "--no-parameter-names", "--type-id-style", "hash"]
    corpus = ET.fromstring(subprocess.check_output(["abidw", *options, library]))
    units = corpus.findall("abi-instr")
    entries = [entry for unit in units for entry in unit]
    exported = {name: entry for entry in entries if (name := entry.get("elf-symbol-id"))}
    for symbol in corpus.iter("elf-symbol"):
        if symbol.get("name") not in exported:
            sys.exit(f"{library} has no debug information for {symbol.get('name')}; build with -g")

    public = tuple(f"{headers.name}/{header.name}" for header in headers.glob("*.h"))
    for entry in entries:
        if entry.tag in AGGREGATES and not entry.get("filepath", "").endswith(public):
            make_opaque(entry)
    declarations = [exported[name] for name in sorted(exported)]
    types = {entry.attrib["id"]: entry for entry in entries if "id" in entry.attrib}

    whole = ET.SubElement(corpus, "abi-instr", units[0].attrib, path="public")
    whole.attrib.pop("comp-dir-path", None)
    whole.extend(reachable(declarations, types) + declarations)
    for unit in units:
        corpus.remove(unit)
    for part in corpus.iter():
        for attribute in PLACE:
            part.attrib.pop(attribute, None)
    return corpus


def member_names(struct: ET.Element) -> list[str | None]:
    return [member.get("name") for member in struct.iterfind(MEMBER_NAMES)]


def cut_off_growth(corpus: ET.Element, recorded: ET.Element) -> None:
    old_structs = {struct.get("name"): struct for struct in recorded.iter("class-decl")}
    for struct in corpus.iter("class-decl"):
        old = old_structs.get(struct.get("name"))
        names = [] if old is None else member_names(old)
        new_names = member_names(struct)
        has_grown = len(new_names) > len(names) and new_names[: len(names)] == names
        if old is not None and has_grown and names[:1] == ["struct_size"]:
            del struct[len(names) :]
            struct.set("size-in-bits", old.attrib["size-in-bits"])


def write(corpus: ET.Element, path: Path) -> None:
    ET.indent(corpus, " ")
    # libabigail knows its files by their first characters, quotes included.
    path.write_text(ET.tostring(corpus, "unicode").replace('"', "'") + "\n")


def is_compatible(corpus: ET.Element, baseline: Path) -> bool:
    cut_off_growth(corpus, ET.parse(baseline).getroot())
    with tempfile.TemporaryDirectory() as folder:
        current = Path(folder, baseline.name)
        write(corpus, current)
        options = ["--no-added-syms", "--no-default-suppression", "--leaf-changes-only"]
        result = subprocess.run(["abidiff", *options, baseline, current], stdout=subprocess.PIPE)
    if result.returncode != 0:
        print(result.stdout.decode())
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="rewrite the baselines")
    parser.add_argument("headers", type=Path, help="the folder of the public headers")
    parser.add_argument("baselines", type=Path, help="the folder of the NAME.abi files")
    parser.add_argument("libraries", type=Path, nargs="+", help="built with debug information")
    given = parser.parse_args()

    status = 0
    for library in given.libraries:
        corpus = read_interface(library, given.headers)
        baseline = given.baselines / f"{library.name.partition('.')[0]}.abi"
        if given.record:
            write(corpus, baseline)
        elif not is_compatible(corpus, baseline):
            print(f"{library.name} would break programs that were built for {baseline}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())

"""Fails if a source file imports from a higher level, or is part of an import cycle.

An import is a `use` declaration or a qualified path. Its target is the file that defines the item:
re-exports are followed, and are not imports themselves. Test code is exempt.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# A top-level module may import only from modules on earlier lines. See docs/architecture.md.
LEVELS = [
    {"error", "lossless_float"},
    {"memory"},
    {"kernel"},
    {"data"},
    {"toolbox"},
    {"model"},
    {"train"},
    {"export", "fit", "io", "separability"},
    {"model_trait"},
    {"online", "plot"},
    {"serialization"},
    {"table"},
]
LEVEL_OF = {name: level for level, names in enumerate(LEVELS) for name in names}

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|r(#+)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
SERDE_PATH = re.compile(r'with = "([\w:]+)"')
TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{.*", re.DOTALL)
INLINE_MODULE = re.compile(r"^(?:pub(?:\(\w+\))? )?mod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)
USE = re.compile(r"(pub(?:\([\w: ]+\))? )?\buse ([^;<]+);")
QUALIFIED_PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")

ItemPath = tuple[str, ...]


@dataclass
class Module:
    """One source file."""

    file: Path
    imports: list[ItemPath] = field(default_factory=list)
    reexports: dict[str, ItemPath] = field(default_factory=dict)


def expand_use_tree(tree: str) -> Iterator[tuple[str, ItemPath]]:
    """Yields the bound name and the full path of each leaf in the tree of a `use` declaration."""
    prefixes: list[ItemPath] = [()]
    for segments, alias, delimiter in re.findall(r"([\w:*]*)(?: as (\w+))?\s*([{},]|$)", tree):
        path = prefixes[-1] + tuple(segment for segment in segments.split("::") if segment not in ("", "self"))
        if delimiter == "{":
            prefixes.append(path)
        elif segments:
            yield alias or path[-1], path
        if delimiter == "}":
            prefixes.pop()


def parse_module(file: Path) -> Module:
    """Collects the imports and re-exports of a file."""
    code = COMMENT_OR_LITERAL.sub("", SERDE_PATH.sub(r"\1", file.read_text(encoding="utf-8")))
    code = TEST_MODULE.sub("", code)
    # In an inline module, the first `super` is the file itself.
    code = INLINE_MODULE.sub(lambda module: re.sub(r"(?<!:)\bsuper::", "self::", module[0]), code)
    module = Module(file)
    for visibility, tree in USE.findall(code):
        leaves = dict(expand_use_tree(tree))
        if visibility:
            module.reexports.update(leaves)
        else:
            module.imports.extend(path for _, path in expand_use_tree(tree))
    module.imports.extend(tuple(path.split("::")) for path in QUALIFIED_PATH.findall(USE.sub("", code)))
    # A file that uses a name which it re-exports depends on that name's definition.
    words = set(re.findall(r"\w+", re.sub(r"\bmod \w+;", "", USE.sub("", code))))
    module.imports.extend(path for name, path in module.reexports.items() if name in words)
    return module


def resolve_path(modules: dict[ItemPath, Module], scope: ItemPath, path: ItemPath) -> ItemPath:
    """Returns the module that defines `path`, as written in the module `scope`. External paths give `scope`."""
    for index, segment in enumerate(path):
        if segment == "crate":
            scope = ()
        elif segment == "super":
            scope = scope[:-1]
        elif (*scope, segment) in modules:
            scope = (*scope, segment)
        elif segment in modules[scope].reexports:
            target = modules[scope].reexports[segment]
            return scope if target[0] == segment else resolve_path(modules, scope, target + path[index + 1 :])
        elif segment != "self":
            break
    return scope


def find_violations(source_directory: Path) -> Iterator[str]:
    """Yields a message for each import from a level that is not lower, and for the first cycle."""
    modules: dict[ItemPath, Module] = {}
    for file in sorted(source_directory.rglob("*.rs")):
        parts = file.relative_to(source_directory).with_suffix("").parts
        if "tests" not in parts and parts[0] != "bin":
            modules[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = parse_module(file)

    graph: dict[Path, set[Path]] = {}
    for name, module in modules.items():
        targets = {resolve_path(modules, name, path) for path in module.imports} - {name, ()}
        graph[module.file] = {modules[target].file for target in targets}
        for target in sorted(targets):
            if name and name[0] != target[0] and LEVEL_OF[target[0]] >= LEVEL_OF[name[0]]:
                yield f"{module.file} imports {modules[target].file}, which is not on a lower level"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "import cycle: " + " -> ".join(map(str, reversed(error.args[1])))


if __name__ == "__main__":
    sys.exit("\n".join(find_violations(Path(sys.argv[1]))) or None)

"""Loading a user's class or function by its import path, with a fingerprint that changes when its code does."""

import ast
import hashlib
import importlib
import importlib.util
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from kagglebot.errors import InputError

_PATH = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)|(?P<module>[A-Za-z_][\w.]*)[.:](?P<member>[A-Za-z_]\w*)")
_NOT_OWN = {"", "__main__", __name__.split(".")[0], *sys.stdlib_module_names}
_LOADED: dict[str, Any] = {}
_FILES: dict[str, dict[str, bytes]] = {}
_ADDED_TO_PATH: list[str] = []


def is_import_path(text: str) -> bool:
    return bool(_PATH.fullmatch(text))


def short_name(path: str) -> str:
    return re.split("[.:]", path)[-1]


def loaded(path: str) -> Any:
    """Models are plain data, so they hold the path and look the code up here."""
    return _LOADED[path]


def files_of(paths: Iterable[str]) -> dict[str, bytes]:
    """By their place in the workspace, the user's files that another machine needs to load the same."""
    return {name: content for path in paths for name, content in _FILES[path].items()}


def load(path: str, root: Path) -> str:
    """Import `file.py:Name` or `package.module.Name` afresh, and return its fingerprint."""
    if not (parts := _PATH.fullmatch(path)):
        raise InputError(f"{path!r} is not an import path, such as my_models.py:Net or sklearn.svm.SVC.")
    name = parts["name"] or parts["member"]
    _look_in(root)
    # Python would reuse bytecode after an edit that keeps a file's size and second.
    wrote_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        file = root / parts["file"] if parts["file"] else _in_workspace(parts["module"], root)
        before = set(sys.modules)
        module = _executed(parts["file"], root) if parts["file"] else importlib.import_module(parts["module"])
        run = {Path(str(getattr(sys.modules[one], "__file__", None))) for one in set(sys.modules) - before}
        seen = {file} if file else set()
        sources = list(_sources(file, name, root, seen) if file else _library_sources(module, name))
        _FILES[path] = {
            one.relative_to(root).as_posix(): one.read_bytes() for one in run | seen if _is_users_file(one, root)
        }
        _LOADED[path] = getattr(module, name)
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{path} cannot be loaded: {cause}") from error
    finally:
        sys.dont_write_bytecode = wrote_none
    return hashlib.sha256("\n".join(sources).encode()).hexdigest()[:12]


def _look_in(root: Path) -> None:
    """In place of any workspace before it, and afresh."""
    for place in {*_ADDED_TO_PATH, str(root)}:
        for name in {path.stem for path in Path(place).glob("*")} & set(sys.modules):
            if _is_own(name, Path(place)):  # so that a notebook sees edits
                for module in [module for module in sys.modules if module.split(".")[0] == name]:
                    del sys.modules[module]
    sys.path[:] = [place for place in sys.path if place not in _ADDED_TO_PATH]
    _ADDED_TO_PATH[:] = {str(root)} - set(sys.path)
    sys.path += _ADDED_TO_PATH  # last, so that a file of the user's never hides a library
    importlib.invalidate_caches()


def _is_own(package: str, root: Path) -> bool:
    """Whether the name imports the workspace's file or folder, and not a library."""
    if package in _NOT_OWN or not (found := importlib.util.find_spec(package)):
        return False
    places = {Path(place).resolve() for place in found.submodule_search_locations or [found.origin or ""]}
    return bool(places & {root.resolve() / package, root.resolve() / f"{package}.py"})


def _is_users_file(file: Path, root: Path) -> bool:
    elsewhere = {"site-packages", ".."} & set(file.parts) or file.is_relative_to(Path(__file__).parent)
    return file.suffix == ".py" and file.is_relative_to(root) and not elsewhere


def _executed(name: str, root: Path) -> ModuleType:
    file = root / name
    module = ModuleType("own_" + hashlib.sha256(bytes(file)).hexdigest()[:8])
    module.__file__, sys.modules[module.__name__] = str(file), module
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


def _in_workspace(module: str, root: Path) -> Path | None:
    """The file of a module that is the user's own."""
    top, *rest = module.split(".")
    if not _is_own(top, root):
        # The user's code may have put another of the workspace's folders on the path.
        file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
        if top in _NOT_OWN or not _is_users_file(file, root):
            return None
        del sys.modules[module]  # to be read afresh next time
        return file
    base = root.joinpath(top, *rest)
    return next((file for file in (base.with_suffix(".py"), base / "__init__.py") if file.is_file()), None)


def _library_sources(module: ModuleType, name: str) -> Iterator[str]:
    """Its version, and two of its files in case it is installed to be edited."""
    if not getattr(module, "__file__", None) or module.__name__ == "__main__":
        raise InputError("it is in no module's file, so an edit could not be noticed")
    yield str(getattr(sys.modules[module.__name__.split(".")[0]], "__version__", ""))
    for one in (module, sys.modules.get(getattr(module, name).__module__)):
        if file := getattr(one, "__file__", None):
            yield hashlib.sha256(Path(file).read_bytes()).hexdigest()


def _sources(file: Path, name: str | None, root: Path, seen: set[Path]) -> Iterator[str]:
    """The statements that `name` depends on, and the whole of the user's modules that those import."""
    statements = ast.parse(file.read_bytes(), file).body
    for statement in _needed(statements, name) if name else statements:
        yield ast.dump(statement)
        for node in ast.walk(statement):
            for module in _imported(node, file, root):
                if (other := _in_workspace(module, root)) and other not in seen:
                    seen.add(other)
                    yield from _sources(other, None, root, seen)


def _imported(node: ast.AST, file: Path, root: Path) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    package = file.relative_to(root).parts[: -node.level] if node.level else ()
    module = ".".join([*package, *filter(None, [node.module])])
    return [module, *(f"{module}.{alias.name}" for alias in node.names)]


def _needed(statements: list[ast.stmt], name: str) -> list[ast.stmt]:
    """Those that define what `name` uses, and those that do anything but define."""
    names = {name}
    while True:
        needed = [one for one in statements if (defined := _defined(one)) is None or defined & names]
        used = {node.id for one in needed for node in ast.walk(one) if isinstance(node, ast.Name)}
        if used <= names:
            return needed
        names |= used


def _defined(statement: ast.stmt) -> set[str] | None:
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return {name}
        case ast.Import(aliases) | ast.ImportFrom(names=aliases) if aliases[0].name != "*":
            return {(alias.asname or alias.name).split(".")[0] for alias in aliases}
        case ast.Expr(ast.Constant()):
            return set()
    return None

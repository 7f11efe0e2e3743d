"""Loading the `study` that a Python file declares."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from validlens.errors import InputError, ValidlensError, explain

if TYPE_CHECKING:
    from validlens.study.study import Study

STAGES = ("concepts", "instruments", "validity")


# Studies that `improve` wrote earlier import it from this module, so it must stay importable here.
@contextmanager
def open_study(path: str | Path) -> Iterator["Study"]:
    """Run a study file, and yield its study. Within the block, its classes and functions are loaded, as by `--study`.

    For a file in one of an audit's stage folders, the audit's folder is the working directory until the block ends.

    Example:
        >>> import validlens as vl
        >>> with vl.open_study(vl.init("audit")) as declared:
        ...     isinstance(declared, vl.Study)
        True
    """
    with open_file(Path(path)) as module:
        yield study_in(module, Path(path))


def study_in(module: ModuleType, path: Path) -> "Study":
    """Return the study that a file declares."""
    from validlens.study.study import Study

    study = getattr(module, "study", None)
    if not isinstance(study, Study):
        raise InputError(f"{path.name} declares no study. End it with `study = vl.Study(...)`.")
    return study


@contextmanager
def open_file(path: Path) -> Iterator[ModuleType]:
    """Run a Python file, and yield it as a module.

    For a file in one of an audit's stage folders, imports and relative paths start from the audit's folder until the
    block ends. For any other, imports start from the file's folder and paths from the working directory. An error in
    the user's code, whether on loading or within the block, becomes one message that names its line.
    """
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give a Python file, such as validity/NAME.py.")
    file = path.resolve()
    staged = file.parent.name in STAGES
    root = file.parents[1] if staged else file.parent
    with _importing_from(root), chdir(root if staged else Path.cwd()):
        module = _executed(file, f"{file.parent.name}.{file.stem}" if staged else f"study_{file.stem}", root)
        try:
            yield module
        except Exception as error:
            if isinstance(error, ValidlensError) or (place := _place(error, root)) is None:
                raise
            raise InputError(f"{place}: {explain(error)}") from error


@contextmanager
def _importing_from(root: Path) -> Iterator[None]:
    """Import the stage folders from one audit, though every audit has folders of the same names."""

    def forget() -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in STAGES}

    others = forget()
    sys.path.insert(0, str(root))
    try:
        yield
    finally:
        sys.path.remove(str(root))
        forget()
        sys.modules.update(others)


def _executed(file: Path, name: str, root: Path) -> ModuleType:
    loader = SourceFileLoader(name, str(file))
    spec = spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    try:
        loader.exec_module(module)
    except ValidlensError:
        raise
    except Exception as error:
        raise InputError(f"{_place(error, root) or file.name}: {explain(error)}") from error
    return module


def _place(error: Exception, root: Path) -> str | None:
    """Return the last line of the user's own code that an error passed through."""
    lines = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        lines.append((Path(error.filename), error.lineno))
    libraries = Path(__file__).parents[1], Path(traceback.__file__).parent
    own = [
        f"{file.relative_to(root)}, line {line}"
        for file, line in lines
        if file.is_relative_to(root) and not any(map(file.is_relative_to, libraries))
        if "site-packages" not in file.parts
    ]
    return own[-1] if own else None

"""Writing files so that none is ever seen half written."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from lanewise.common.checks import InputError
from lanewise.common.signals import ending_cleanly
from lanewise.fileio.temporaries import temporary_file

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block ends well."""
    if path.exists() and not path.is_file():
        raise InputError(
            f"{path} is a {'folder' if path.is_dir() else 'device or pipe'}: name a file"
        )
    make_folder(path.parent)
    temporary = None
    try:
        with ending_cleanly(), temporary_file(path.parent, path.suffix) as temporary:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(path)
    except OSError as error:
        # A failed write does not say what it was writing, or names what the user never asked for.
        if error.errno and (temporary is None or error.filename in (None, str(temporary))):
            error.filename = str(path)
        raise


def make_folder(folder: Path) -> None:
    """With its parents, unless it is there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise FileExistsError(
            errno.EEXIST, "It exists, and is not a folder", error.filename
        ) from None


def valid_text(name: str) -> str:
    """A file's name need not be valid Unicode. Its other bytes become escapes."""
    return name.encode(errors="backslashreplace").decode()


def spreadsheet_text(cell: object) -> object:
    """Keep a spreadsheet from running a name in a CSV file as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def text_of_cell(cell: str) -> str:
    """The reverse of `spreadsheet_text`. A spreadsheet may have dropped the mark already."""
    return cell[1:].strip() if spreadsheet_text(cell[1:]) == cell else cell

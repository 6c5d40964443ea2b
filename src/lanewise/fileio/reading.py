"""What all readers of users' files share: one error and one warning, each naming the file."""

import contextlib
import contextvars
import stat
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from lanewise.common.checks import InputError, MissingFile
from lanewise.fileio.files import PathLike

LARGEST_FILE = 200_000_000  # bytes
LARGEST_NUMBER = 1e9  # far above any coordinate on Earth, and its powers cannot overflow
_EXAMPLES = 3


class Omissions:
    """What a file holds that changes driving, and that we leave out."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}
        self._unreadable: dict[str, None] = {}

    def add(self, what: str, where: str = "") -> None:
        self._places.setdefault(what, {})[where] = None

    @contextlib.contextmanager
    def skipping(self, what: str, where: str = "") -> Iterator[None]:
        """Leave the block at an error about input, and note it. `what` is a plural."""
        try:
            yield
        except InputError as error:
            self._unreadable[what := f"{what} that cannot be read"] = None
            self.add(what, f"{where}: {error}" if where else str(error))

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        """Add what was skipped to the block's error, since that may be why nothing is left."""
        try:
            yield
        except InputError as error:
            if not self._unreadable:
                raise
            skipped = (_listed(what, list(self._places[what])) for what in self._unreadable)
            raise InputError(f"{error}; it has {'; '.join(skipped)}") from None

    def places(self) -> dict[str, list[str]]:
        """Where each thing was left out, as plain data that `update` takes."""
        return {what: list(places) for what, places in self._places.items()}

    def update(self, places: Mapping[str, Iterable[str]]) -> None:
        for what, wheres in places.items():
            self._places.setdefault(what, {}).update(dict.fromkeys(wheres))

    def __bool__(self) -> bool:
        return bool(self._places)

    def __str__(self) -> str:
        return "; ".join(_listed(what, list(places)) for what, places in self._places.items())


_collector = contextvars.ContextVar[Omissions | None]("omissions", default=None)


@contextlib.contextmanager
def collecting_omissions() -> Iterator[Omissions]:
    """Gather the omissions of all files that the block reads, in place of their warnings."""
    token = _collector.set(omissions := Omissions())
    try:
        yield omissions
    finally:
        _collector.reset(token)


@contextlib.contextmanager
def reading(path: PathLike) -> Iterator[Omissions]:
    """Put the file's name before the block's errors, and warn once of its omissions."""
    omissions = Omissions()
    with naming(path), omissions.explaining():
        yield omissions
    if (collector := _collector.get()) is not None:
        collector.update(omissions.places())
    elif omissions:
        warnings.warn(f"{path}: ignored {omissions}", stacklevel=4)  # at the reader's caller


@contextlib.contextmanager
def naming(place: object) -> Iterator[None]:
    """Put `place` before the message of any error about input."""
    try:
        yield
    except FileNotFoundError as error:
        raise MissingFile(f"{place}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from None


def check_file(path: PathLike, largest: int = LARGEST_FILE) -> None:
    status = Path(path).stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("not a file")
    if status.st_size > largest:
        raise InputError(f"such a file may be at most {largest // 10**6:,} MB")


def parse_number(text: str | None, name: str, largest: float = LARGEST_NUMBER) -> float:
    if text is None:
        raise InputError(f"{name} is missing")
    try:
        value = float(text)
    except ValueError:
        raise InputError(f"{name} must be a number, not {text!r:.40}") from None
    if not abs(value) <= largest:
        raise InputError(f"{name} must be finite and within ±{largest:g}, not {text:.40}")
    return value


def parse_integer(text: str | None, name: str) -> int:
    if text is None:
        raise InputError(f"{name} is missing")
    try:
        value = int(text)
    except ValueError:
        raise InputError(f"{name} must be a whole number, not {text!r:.40}") from None
    if abs(value) >= 2**63:
        raise InputError(f"{name} must fit in 64 bits, and {text:.40} does not")
    return value


def _listed(what: str, places: list[str]) -> str:
    if places == [""]:
        return what
    more = f" and {len(places) - _EXAMPLES} more" if len(places) > _EXAMPLES else ""
    return f"{what} ({', '.join(places[:_EXAMPLES])}{more})"

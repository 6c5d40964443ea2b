"""Processes in which users' planners run, so that one that hangs or crashes can be replaced."""

import atexit
import contextlib
import faulthandler
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable
from typing import IO, Any, TypeVar

import cloudpickle

from lanewise.common.checks import InputError, MissingFile
from lanewise.common.extras import MissingExtra
from lanewise.fileio.streams import take_standard_streams
from lanewise.fileio.temporaries import temporary_folder

SETUP_TIME = 300.0  # s for whatever is not a planner's step
GRACE_TIME = 1.0  # s in which an idle process may flush its planners' files, before it is killed
_SLACK = 0.05  # of a deadline's length, within which it is not renewed
_PROGRAM = "import sys; sys.path[:] = sys.argv[2:]; import {0}; {0}.serve(sys.argv[1])"
# Several processes, each with a thread for every core, would only be in each other's way.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Result = TypeVar("Result")


class WorkerLost(Exception):
    """The process died, or was killed for taking too long."""

    def __init__(self, cause: str, activity: str, notes: list[bytes]) -> None:
        super().__init__(cause, activity, notes)
        self.cause, self.activity = cause, activity
        self.notes = notes  # that it had sent during the call

    def __str__(self) -> str:
        return self.cause


class WorkerNotStarted(ChildProcessError, RuntimeError):
    """As when the system kills it for lack of memory. Callers can catch it as either."""


class Worker:
    """Calls functions with a context as their first argument. This one does so in place."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        return function(self._context, *arguments)

    def close(self) -> None:
        pass


class _Process(subprocess.Popen[bytes]):
    """Its temporary files go into a folder of its own, so that none outlasts its being killed."""

    def __init__(self) -> None:
        with contextlib.ExitStack() as stack:
            folder = str(stack.enter_context(temporary_folder()))
            program = ["-u", "-X", "faulthandler", "-c", _PROGRAM.format(__name__)]
            super().__init__(
                [sys.executable, *program, folder, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=_ONE_THREAD | dict(os.environ) | {"TMPDIR": folder},
                start_new_session=True,  # Ctrl-C must not look like a planner's crash
            )
            self.remove_folder = weakref.finalize(self, stack.pop_all().close)


class ProcessWorker(Worker):
    """Its context is pickled. A process that is `WorkerLost` is replaced at the next call.

    Unlike those of `multiprocessing`, it does not run the caller's script again.
    """

    def __init__(self, context: bytes) -> None:
        super().__init__(context)
        self._process: _Process | None = None
        self._is_closed = False

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._process is None:
            self._start()
        return self._exchange(pickle.dumps((function, arguments)))  # type: ignore[no-any-return]

    def dismiss(self) -> None:
        """Tell it to end, without waiting for that."""
        self._is_closed = True
        if process := self._process:
            _close_input(process)

    def close(self, grace: float = GRACE_TIME) -> None:
        """May be called while another thread waits for an answer."""
        self._is_closed = True
        if process := self._process:
            _shut_down(process, grace)

    def _start(self) -> None:
        if self._is_closed:
            raise RuntimeError("the worker is closed")
        self._process = _Process()
        try:
            self._exchange(self._context)
        except WorkerLost as lost:
            raise WorkerNotStarted(f"a worker could not start: {lost}") from None
        except Exception:  # it lives on, and would take the next request for the context
            process, self._process = self._process, None
            if process:
                _shut_down(process)
            raise

    def _exchange(self, request: bytes) -> Any:
        process = self._process
        assert process and process.stdin and process.stdout
        kind, value = "deadline", ("starting", SETUP_TIME)
        is_late, notes = threading.Event(), list[bytes]()
        try:
            _send(process.stdin, request)
            while kind == "deadline":
                activity, seconds = value
                deadline = threading.Timer(seconds * (1 + _SLACK), _expire, (process, is_late))
                deadline.start()
                try:
                    kind, value = _receive(process.stdout, notes)
                finally:
                    deadline.cancel()
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            activity, seconds = value
            self._process = None
            status = _shut_down(process)
            cause = f"{_describe_exit(status)} during {activity}"
            if is_late.is_set():
                cause = f"{activity} took longer than {seconds:g} s"
            raise WorkerLost(cause, activity, notes) from None
        if is_late.is_set():  # killed just as it answered
            self._process = None
            _shut_down(process)
        if kind == "raise":
            raise value  # type: ignore[misc]
        return value


def serialize(context: Any) -> bytes:
    try:
        return cloudpickle.dumps(context)  # type: ignore[no-any-return]
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise InputError(
            f"a behavior, metric or host cannot be sent to a worker process: {error}. Name it as "
            "'module:name', or pass workers=0 to drive in this process"
        ) from None


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _receive(pipe: IO[bytes], notes: list[bytes]) -> Any:
    """The next message that is no note. The notes before it are added to `notes`."""
    while (message := pickle.load(pipe))[0] == "note":
        notes.append(message[1])
    return message


def _expire(process: _Process, is_late: threading.Event) -> None:
    if process.poll() is None:  # else it crashed, and a child of its own kept the pipe open
        is_late.set()
    _kill(process)


def _kill(process: _Process) -> None:
    """With all that it has started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()


def _close_input(process: _Process) -> None:
    assert process.stdin
    with contextlib.suppress(OSError):
        process.stdin.close()


def _shut_down(process: _Process, grace: float = GRACE_TIME) -> int:
    """Its exit status."""
    assert process.stdout
    _close_input(process)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(grace)
    _kill(process)
    process.stdout.close()
    status = process.wait()
    process.remove_folder()
    return status


def _describe_exit(status: int) -> str:
    if status >= 0:
        return f"its process exited with status {status}"
    return f"its process died of signal {-status} ({signal.strsignal(-status)})"


# The worker's side.

_answers: IO[bytes] | None = None
_deadline, _renewal = ("", 0.0), 0.0


def set_deadline(activity: str, seconds: float = SETUP_TIME) -> None:
    """In a worker's process: be killed unless the next call of this comes within `seconds`.

    `activity` says what the process is about to do, for the message if it hangs or dies.
    """
    global _deadline, _renewal
    now = time.monotonic()
    if _answers and ((activity, seconds) != _deadline or now > _renewal):
        _deadline, _renewal = (activity, seconds), now + _SLACK * seconds
        _send(_answers, ("deadline", _deadline))
        # In case the caller has been killed, and so cannot end a hang.
        faulthandler.dump_traceback_later(2 * seconds + 10, exit=True)


def send_note(note: bytes) -> None:
    """In a worker's process: leave something that `WorkerLost` holds if this call never returns."""
    if _answers:
        _send(_answers, ("note", note))


def serve(folder: str) -> None:
    """`folder` holds its temporary files."""
    global _answers, _renewal
    atexit.register(shutil.rmtree, folder, ignore_errors=True)  # the caller may have been killed
    requests, _answers = take_standard_streams()
    context = None
    answer: tuple[str, Any]
    with contextlib.suppress(EOFError, BrokenPipeError), requests, _answers:
        while request := pickle.load(requests):
            _renewal = 0.0
            try:
                if context is None:
                    context, result = pickle.loads(request), None
                else:
                    function, arguments = pickle.loads(request)
                    result = function(context, *arguments)
                answer = "return", result
            except Exception as error:
                answer = "raise", _picklable(error)
            faulthandler.cancel_dump_traceback_later()
            _send(_answers, answer)


def _picklable(error: Exception) -> Exception:
    """Not every exception survives pickling, and none keeps its traceback."""
    if type(error) in (InputError, MissingFile, MissingExtra):
        return error
    if isinstance(error, MemoryError):
        return MemoryError(str(error))
    return RuntimeError(f"in a worker process:\n{''.join(traceback.format_exception(error))}")

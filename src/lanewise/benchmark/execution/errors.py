"""An exception in a user's code, as one line for the results."""

import traceback
from pathlib import Path

from lanewise.common.checks import InputError

_LONGEST_CAUSE = 500  # characters
_PACKAGE = Path(__file__).parents[2]


def describe_error(error: BaseException) -> str:
    """Its kind and message on one line, with the last place in the user's own code."""
    kind = "" if type(error) is InputError else type(error).__name__
    text = ": ".join(filter(None, [kind, " ".join(str(error).split())]))[:_LONGEST_CAUSE]
    frames = traceback.extract_tb(error.__traceback__)
    foreign = [each for each in frames if not Path(each.filename).is_relative_to(_PACKAGE)]
    own = [each for each in foreign if each.filename == foreign[0].filename]
    return f"{text} ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else text

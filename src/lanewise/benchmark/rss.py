"""The parameters of the safe distances that the metric `rss_violation` holds the ego to."""

from typing import Annotated

from pydantic import Field

from lanewise.common.config import Config
from lanewise.common.native import core

_Seconds = Annotated[float, Field(ge=0, le=10)]
_Effort = Annotated[float, Field(gt=0, le=100)]  # m/s²


class Rss(Config):
    """The parameters of Responsibility-Sensitive Safety. The defaults are BARK's."""

    response_time: _Seconds = 0.2
    others_response_time: _Seconds = 0.2
    max_acceleration: _Effort = 1.7
    min_braking: _Effort = 1.69
    max_braking: _Effort = 1.7
    min_correct_braking: _Effort = 1.67
    lateral_acceleration: _Effort = 0.2
    lateral_braking: _Effort = 0.8
    lateral_margin: float = Field(default=0.1, ge=0, le=10)  # m

    @property
    def native(self) -> core.Rss:
        return core.Rss(**self.__dict__)

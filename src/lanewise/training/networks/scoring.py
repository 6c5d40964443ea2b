"""From what a user's policy returns to the outputs that our own networks have."""

from typing import Any

import torch
from torch import Tensor, nn

from lanewise.behaviors.action_space import ActionPart, ActionSpace
from lanewise.common.checks import InputError


class Scoring(nn.Module):
    """Gives a score for each of the joined choices, and then the box's numbers from -1 to 1."""

    def __init__(self, policy: nn.Module, space: ActionSpace) -> None:
        super().__init__()
        if not isinstance(policy, nn.Module):
            raise InputError(f"module must be a torch.nn.Module, not {policy!r:.80}")
        self.policy, self._space = policy, space

    def forward(self, observations: Any) -> Tensor:
        space, results = self._space, self.policy(observations)
        if space.container == "array" and isinstance(results, Tensor):
            results = results.unbind(-1)
        given = space.split(results) if space.container != "array" else results
        scores, boxes = list[Tensor](), list[Tensor]()
        for part, result in zip(space.members, given, strict=True):
            (boxes if part.size else scores).append(self._checked(part, result))
        while len(scores) > 1:  # the best of each part makes the best sum
            scores[:2] = [(scores[0][:, :, None] + scores[1][:, None]).flatten(1)]
        if boxes:
            low, high = torch.tensor(space.low), torch.tensor(space.high)
            scores.append((2 * torch.cat(boxes, -1) - low - high) / (high - low).clamp(min=1e-30))
        return torch.cat(scores, -1)

    def _checked(self, part: ActionPart, result: Any) -> Tensor:
        wanted = part.size or part.choices
        if isinstance(result, Tensor) and result.ndim == 1 and not result.is_floating_point():
            result = result[:, None] == part.first + torch.arange(part.choices)
        if not (isinstance(result, Tensor) and result.ndim == 2 and result.shape[1] == wanted):
            found = tuple(result.shape) if isinstance(result, Tensor) else type(result).__name__
            what = "actions" if part.size else "scores"
            whose = f" for {part.key!r}" if self._space.container else ""
            raise InputError(
                f"{type(self.policy).__name__} must return {what} of shape (batch, {wanted})"
                f"{whose}, not {found}"
            )
        # A score of minus infinity is a usual way to rule an action out.
        return result.float().clamp(-1e30, 1e30)

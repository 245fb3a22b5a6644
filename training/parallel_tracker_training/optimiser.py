"""AdamW, with Muon (Jordan et al., 2024) in its place for weight matrices if the recipe says so."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from parallel_tracker_training.recipe import Recipe

# A pretrained trunk moves more slowly than the layers that start from nothing.
TRUNK_RATE_FACTOR = 0.25
# Smaller matrices are depthwise filters and output layers, whose rows have little to share.
MIN_MATRIX_SIDE = 16
MOMENTUM = 0.95
# The published quintic, whose iteration takes all singular values to about 1.
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 5
# The root mean square of a typical AdamW step, so that one learning rate serves both.
STEP_RMS = 0.2


class Muon(torch.optim.Optimizer):
    """PyTorch's own takes no convolutions, and computes in bfloat16, which many CPUs lack."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 1 - MOMENTUM)
                direction = _orthogonalised(weight.grad.lerp(momentum, MOMENTUM).flatten(1))
                size = group["lr"] * STEP_RMS * max(direction.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction.reshape(weight.shape), alpha=size)


def make_optimisers(
    parameters: dict[str, nn.Parameter], recipe: Recipe
) -> list[torch.optim.Optimizer]:
    """Each parameter group has a `rate_factor` to multiply the learning rate by."""
    groups = defaultdict(list)
    for name, parameter in parameters.items():
        is_matrix = parameter.ndim > 1 and min(parameter.shape[:2]) >= MIN_MATRIX_SIDE
        factor = TRUNK_RATE_FACTOR if ".trunk." in name else 1.0
        decay = recipe.weight_decay if parameter.ndim > 1 else 0.0
        groups[is_matrix and recipe.optimiser == "muon", factor, decay].append(parameter)
    for_adamw, for_muon = (
        [
            {"params": members, "rate_factor": factor, "weight_decay": decay}
            for (uses_muon, factor, decay), members in groups.items()
            if uses_muon == wanted
        ]
        for wanted in (False, True)
    )
    adamw = torch.optim.AdamW(for_adamw, betas=(0.9, 0.98), fused=True)
    return [adamw, Muon(for_muon, {})] if for_muon else [adamw]


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix

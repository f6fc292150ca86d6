"""Training the choice among surfaces: lose pixels as a sensor would, and score a sample of them."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from depth_inpaint_ros.models.arithmetic import softsign
from depth_inpaint_ros.models.choice_model import ChoiceModel
from depth_inpaint_ros.models.chooser import Guesses
from depth_inpaint_ros.models.correctness import CENTRE, faults
from depth_inpaint_ros.models.inputs import NEAREST
from depth_inpaint_ros.simulation.noise import Rng
from depth_inpaint_ros.simulation.sensor import capture, drawn_cause
from depth_inpaint_ros.training.batches import CAUSE_NAMES, Batch, batch_of
from depth_inpaint_ros.training.corpus import Corpus
from depth_inpaint_ros.training.discriminators import PatchDiscriminator
from depth_inpaint_ros.training.imitation import imitation_loss, load_teacher, odds_apart
from depth_inpaint_ros.training.muon import Muon
from depth_inpaint_ros.training.objective import Objective, Terms
from depth_inpaint_ros.training.recipe import Recipe

STRIDES = {1: 0.07, 2: 0.36, 3: 0.22, 4: 0.35}
"""How often each is trained. Larger ones serve larger frames, which look to the network as these do."""
MOST_POOLED = 192
"""The side of the network's input, where the crop would make it larger."""
FAULT_WEIGHTS = {"shadows": (3.0, 1.0), "gaps": (2.0, 1.0), "flanks": (1.0, 3.0), "rings": (1.0, 3.0), "dark": (1.0, 2.0)}
"""In holes of these causes, any fault and a fill behind the truth count this many times. They look like harmless holes,
which would otherwise outvote them, and the odds must hold for each cause, not just for the mix."""
SHADOW_WEIGHT = 2.0
"""On the depth's error. Training has as many dark flanks as shadows, but cameras see more shadows, so those win in doubt."""
WHOLE_HOLES_WEIGHT, UNLESS_BLOBS = 1000.0, 0.05
"""On the network's error over whole holes, since few scored pixels lie deep in one. Only blobs count in full: what lies deep
in other holes, as beyond the range, can seldom be told."""


def _odds_loss(logits: Tensor, fault: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy for the logits of a fault."""
    return torch.where(fault, weights * F.softplus(-logits), F.softplus(logits))


def _shape_of(log_depth: Tensor, mask: Tensor) -> Tensor:
    """What the critic sees: where the holes were, and slopes, which are free of scale."""
    corner = log_depth[..., :-1, :-1]
    slopes = (softsign(20 * (other - corner)) for other in (log_depth[..., 1:, :-1], log_depth[..., :-1, 1:]))
    return torch.cat([mask[..., 1:, 1:], *slopes], 1)


def _pooled(batch: Batch) -> tuple[Tensor, Tensor]:
    """For each of the network's pixels: 1 if it has a reading, and the true metres at its centre."""
    mask, stride = batch.inputs["pooled"][:, NEAREST : NEAREST + 1].sign(), int(batch.inputs["stride"])
    truth = batch.truth[..., stride // 2 :: stride, stride // 2 :: stride]
    return mask, F.pad(truth, (0, mask.shape[3] - truth.shape[3], 0, mask.shape[2] - truth.shape[2]))


def _error_over_whole_holes(batch: Batch, estimate: Tensor) -> Tensor:
    mask, truth = _pooled(batch)
    weights = torch.full_like(truth[:, :, :1, :1], UNLESS_BLOBS)
    weights[batch.pixels[0, batch.causes == CAUSE_NAMES.index("blobs")]] = 1
    error = (estimate.log() - truth.clamp_min(1e-3).log()).abs().clamp_max(2)
    return (weights * error * ((mask == 0) & (truth > 0))).mean()


def _shapes(batch: Batch, estimate: Tensor) -> tuple[Tensor, Tensor]:
    """The true scene and the network's, pooled, as the critic sees them."""
    (mask, truth), log = _pooled(batch), estimate.log()
    real = torch.where(truth > 0, truth.clamp_min(1e-3).log(), log.detach())
    fake = torch.where((mask == 0) & (truth > 0), log, real)
    return _shape_of(real, mask), _shape_of(fake, mask)


def _faults(metres: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """For each row of depths: whether they are wrong in any way, and whether they lie behind."""
    floating, behind = faults(metres.detach(), batch.around[:, None])
    return floating | behind, behind


class ChoiceObjective(Objective):
    model: ChoiceModel
    fault_weights: Tensor

    def __init__(self, model: ChoiceModel, recipe: Recipe, stride: int) -> None:
        super().__init__()
        self.model, self.recipe, self.stride = model, recipe, stride
        model.network.requires_grad_(recipe.network_rate > 0)
        self.teacher = load_teacher(recipe.teacher) if recipe.teacher else None
        self.critic = PatchDiscriminator(3, recipe.width) if recipe.adversarial else None
        weights = torch.tensor([FAULT_WEIGHTS.get(name, (1.0, 1.0)) for name in CAUSE_NAMES]).T
        self.register_buffer("fault_weights", weights.repeat_interleave(2, 0))  # for the judge's four rows

    def batch(self, corpus: Corpus, rng: Rng, step: int) -> Batch:
        stride = self.stride or int(rng.choice(list(STRIDES), p=list(STRIDES.values())))
        side = min(self.recipe.crop, MOST_POOLED * stride)
        scenes = (corpus.draw(rng, step).crop(rng, side, whole=False) for _ in range(self.recipe.batch // 2))
        captures = [capture(scene, rng, drawn_cause(rng, self.recipe.causes)) for scene in scenes]
        return batch_of(captures, stride, self.recipe.pixels, rng, paired=True)

    def turns(self, batch: Batch) -> Iterator[Terms]:
        maps = self.model.survey(*batch.for_survey())
        guesses = self.model.guess(*batch.for_choice(maps))
        terms = {name: 30 * loss.mean().nan_to_num() for name, loss in self.pixel_losses(guesses, batch).items()}
        terms["whole_holes"] = WHOLE_HOLES_WEIGHT * _error_over_whole_holes(batch, maps[:, :1])
        if self.teacher:
            terms["imitation"] = imitation_loss(self.model, self.teacher, batch, maps, guesses)
        if self.critic:
            real, fake = _shapes(batch, maps[:, :1])
            yield {"critic": self.critic.own_loss(real, fake)}
            terms["adversarial"] = self.recipe.adversarial * self.critic.fooling_loss(fake)
        yield terms

    def pixel_losses(self, guesses: Guesses, batch: Batch) -> Terms:
        metres = torch.cat([guesses.estimate, guesses.metres])  # the network's, the likeliest and the nearest
        log, around = metres.clamp_min(1e-6).log(), batch.around.clamp_min(1e-3).log()
        closest = around.gather(0, (around - log.detach()[:, None]).abs().argmin(1))
        error, gap = (log - around[CENTRE]).clamp(-2, 2), (log - closest).abs().clamp_max(2)
        accuracy = error.abs() + 0.015 * (error.abs() / 0.005).log1p()
        accuracy = accuracy * torch.where(batch.causes == CAUSE_NAMES.index("shadows"), SHADOW_WEIGHT, 1.0)
        off_surface = 0.4 * gap + 0.015 * (gap / 0.01).log1p()

        (wrong, behind), weights = _faults(metres, batch), self.fault_weights[:, batch.causes]
        on_outline, exposed = batch.outline > 0, _faults(batch.outline[None], batch)[1]
        logits = torch.cat([guesses.certainty, guesses.right, guesses.behind, guesses.exposure * on_outline])
        return {
            "symmetry": 0.04 * odds_apart(*logits.chunk(2, 1)),  # the second half is the mirror image
            "estimate": 0.3 * (accuracy[0] + off_surface[0]),
            "likeliest": accuracy[1] + off_surface[1],
            "nearest": 0.3 * (0.1 * accuracy[2] + (error[2] - 0.02).relu() + off_surface[2]),
            "certainty": 0.06 * _odds_loss(-guesses.certainty, wrong[:1], weights.mean(0)),
            "exposure": 0.15 * on_outline * _odds_loss(guesses.exposure, exposed, weights[-1]),
            "confidence": 0.2
            * _odds_loss(torch.cat([-guesses.right, guesses.behind]), torch.cat([wrong[1:], behind[1:]]), weights),
        }

    def optimisers(self) -> list[torch.optim.Optimizer]:
        rate = self.recipe.learning_rate
        parts = [part for part in ((self.model.chooser, 1.0), (self.model.network, self.recipe.network_rate)) if part[1]]
        matrices = [{"params": [p for p in part.parameters() if p.ndim > 1], "lr": rate * share} for part, share in parts]
        vectors = [{"params": [p for p in part.parameters() if p.ndim <= 1], "lr": rate * share} for part, share in parts]
        if self.critic:
            vectors.append({"params": list(self.critic.parameters()), "lr": rate * 0.1})
        return [Muon(matrices, rate), torch.optim.Adam(vectors, rate, (0.9, 0.98))]

    def rate_factor(self, progress: float) -> float:
        return min(progress / 0.02 + 0.02, 1.0, (1 - progress) / 0.7 + 0.01)

    def clip_gradients(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)

    def calibrate(self, batches: list[Batch]) -> None:
        """Platt scaling of the judge's four outputs, folded into its last layer."""
        signs = self.fault_weights.new_tensor([-1, -1, 1, 1])[:, None]  # the first two are logits of no fault
        rows = []
        with torch.no_grad():
            for batch in batches:
                guesses = self.model.guess(*batch.for_choice(self.model.survey(*batch.for_survey())))
                logits, fault = torch.cat([guesses.right, guesses.behind]), torch.cat(_faults(guesses.metres, batch))
                rows.append((logits, fault, self.fault_weights[:, batch.causes]))
        logits, fault, weights = (torch.cat(column, 1) for column in zip(*rows, strict=True))
        log_gain, shift = (torch.zeros_like(signs, requires_grad=True) for _ in range(2))
        fit = torch.optim.Adam([log_gain, shift], 0.02)
        for _ in range(60):
            fit.zero_grad()
            _odds_loss(signs * (logits * log_gain.exp() + shift), fault, weights).mean().backward()
            fit.step()
        with torch.no_grad():
            *_, weight, bias = self.model.chooser.judge.parameters()
            weight.mul_(log_gain.exp())
            bias.mul_(log_gain[:, 0].exp()).add_(shift[:, 0])

"""Jobs whose results must not depend on how many processes share them."""

import sys
from pathlib import Path
from unittest.mock import patch

import torch
from safetensors.torch import save_file
from torch import nn

import luteal
from luteal.events import generate
from luteal.events.corpus import tokenise
from luteal.events.objective import NextEventTask
from luteal.training import distributed, loop
from luteal.training.checkpoint import Checkpoint
from luteal.training.recipe import Budget, Recipe

COHORT = Path(__file__).parent / "stored/v1/cohort"
RECIPE = Recipe(learning_rate=0.05, patience=None)


class Regression:
    """Batches of one to five rows, so that a process's share is uneven or empty."""

    steps_per_epoch = 5
    rows = torch.randn(5, 4, generator=torch.Generator().manual_seed(0))

    def backward(self, network, step):
        batch = self.rows[: step % 5 + 1]
        if len(share := distributed.share_of(batch)):
            (self.loss(network, share) * distributed.world_size() / len(batch)).backward()

    def validation_loss(self, network):
        return self.loss(network, self.rows).item() - 99 * distributed.rank() * torch.rand(1).item()

    def loss(self, network, rows):
        return (network(rows[:, 1:]) - rows[:, :1]).square().sum()


class Killed(Regression):
    def backward(self, network, step):
        if step == 7:
            raise KeyboardInterrupt
        super().backward(network, step)


def fitted(budget, recipe=RECIPE, task=None, checkpoint=None):
    torch.manual_seed(distributed.rank())
    network = nn.Linear(3, 1)
    network.unused = nn.Parameter(torch.ones(2, 2))
    history = loop.fit(network, task or Regression(), recipe, budget, checkpoint=checkpoint)
    weights = nn.utils.parameters_to_vector(network.parameters()).detach()
    return torch.cat([weights, torch.tensor([history.steps, history.kept_step])])


def resumed(folder):
    checkpoint = Checkpoint(folder / "checkpoint", "run")
    with patch.multiple(loop, SECONDS_BETWEEN_CHECKPOINTS=0, CHECKPOINT_TIME_SHARE=1e9):
        try:
            fitted(Budget(steps=20), task=Killed(), checkpoint=checkpoint)
        except KeyboardInterrupt:
            distributed.barrier()
    assert checkpoint.read()[1]["steps"] == 7
    return fitted(Budget(steps=20), checkpoint=checkpoint)


def event_gradient():
    network = luteal.load(COHORT.with_name("model"), device="cpu").network
    [people] = tokenise(luteal.read(COHORT).shards(), network.vocabulary)
    task = NextEventTask(people, people, context=32, batch_tokens=512, seed=0)
    task.backward(network, 0)
    own = nn.utils.parameters_to_vector(w.grad for w in network.parameters() if w.grad is not None)
    loop.average_gradients(network)
    shared = [weight.grad for weight in network.parameters() if weight.grad is not None]
    return {
        "own gradient": own,
        "gradient": nn.utils.parameters_to_vector(shared),
        "validation": torch.tensor(task.validation_loss(network)),
    }


def run(folder):
    model = luteal.load(device="cpu")
    with patch.object(generate, "PEOPLE_PER_SHARD", 4):
        model.generate(9, out=folder / "new")
        model.continue_from(
            luteal.read(folder / "new"), prompt_cycles=0, rollouts=2, out=folder / "futures"
        )
    results = event_gradient() | {
        "steps": fitted(Budget(steps=20)),
        "resumed": resumed(folder),
        "stalled": fitted(Budget(steps=5000), Recipe(learning_rate=0.5, patience=1)),
        "timed": fitted(Budget(seconds=0.2 * (1 + distributed.rank()))),
    }
    own_steps = 20 + 5 * distributed.rank()
    with distributed.alone():
        results["alone"] = fitted(Budget(steps=own_steps))
    save_file(results, folder / f"{distributed.rank()}.safetensors")


if __name__ == "__main__":
    run(Path(sys.argv[1]))

import blocks as solution
import torch

from autograder.authoring import Assignment, ready

assignment = Assignment(
    solution,
    title="Transformer blocks",
    seed=0xD7F1D1C3F546A3FE22DC45471A69D8E7,
    packages=["torch"],
)


@assignment.task(points=4)
def unit_rows(rng, size):
    return torch.tensor(rng.normal(size=(size.n, size.d)), requires_grad=True)


@assignment.task(points={"outputs": 4, "gradients": 2}, driver=ready.module_gradients)
def FeedForward(rng, size):
    settings = (size.d, size.h)
    return settings, torch.tensor(rng.normal(size=(size.n, size.d)))


@unit_rows.mistake("You scaled the columns. Each row should have length 1.")
def columns(x):
    return x / x.norm(dim=0)


@FeedForward.mistake("Two linear layers in a row are still linear. Put tanh between them.")
class no_tanh(solution.FeedForward):
    def forward(self, x):
        return self.down(self.up(x))

"""The driver of `fit`. Students get this file, so it solves nothing."""


def train_small_network(fit, weights, tokens, targets, steps, learning_rate):
    """Return the losses that `fit` reports, and the scores of the network that it leaves."""
    from torch import nn

    network = nn.Sequential(nn.Embedding(4, 3), nn.Tanh(), nn.Linear(3, 4, bias=False)).double()
    nn.utils.vector_to_parameters(weights.clone(), network.parameters())
    losses = fit(network, tokens, targets, steps, learning_rate)
    return {"losses": losses, "scores after training": network(tokens).detach()}

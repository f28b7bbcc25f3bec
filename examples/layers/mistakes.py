"""What students get wrong, and what they are told."""

import numpy as np
import rubric
from net import layers, model, optim
from net.helpers import softmax_loss


@rubric.affine_forward.mistake("Your output does not depend on the bias b.")
def no_bias(x, W, b):
    return layers.affine_forward(x, W, 0)


@rubric.affine_backward.mistake(
    "You average over the batch. Any 1/N is in dout already, put there by the loss."
)
def batch_mean(dout, cache):
    dx, dW, db = layers.affine_backward(dout, cache)
    return dx, dW / len(dout), db / len(dout)


@rubric.relu_forward.mistake("You keep the negative entries and zero the positive ones.")
def wrong_side(x):
    return np.minimum(x, 0), x


@rubric.relu_backward.mistake("You test the sign of dout. Which entries did the forward pass let through?")
def sign_of_dout(dout, cache):
    return np.maximum(dout, 0)


@rubric.relu_backward.mistake("That is ReLU's own slope. The chain rule also needs dout.")
def no_chain_rule(dout, cache):
    return 1.0 * (cache > 0)


@rubric.batchnorm_forward.mistake("Your running averages give the new batch the weight meant for the past.")
def momentum_reversed(x, gamma, beta, running, training=True, momentum=0.9, eps=1e-5):
    return layers.batchnorm_forward(x, gamma, beta, running, training, 1 - momentum, eps)


@rubric.batchnorm_forward.mistake("The caller's dict `running` is as it was. Store the new averages in it.")
def running_not_stored(x, gamma, beta, running, training=True, momentum=0.9, eps=1e-5):
    return layers.batchnorm_forward(x, gamma, beta, dict(running), training, momentum, eps)


@rubric.batchnorm_forward.mistake("You add eps to the standard deviation. It belongs under the root.")
def eps_outside_root(x, gamma, beta, running, training=True, momentum=0.9, eps=1e-5):
    mean, var = (x.mean(axis=0), x.var(axis=0)) if training else (running["mean"], running["var"])
    _, cache = layers.batchnorm_forward(x, gamma, beta, running, training, momentum, eps)
    return gamma * (x - mean) / (np.sqrt(var) + eps) + beta, cache


@rubric.batchnorm_backward.mistake("Your dx treats the mean and variance as constants. Both depend on x.")
def constant_statistics(dout, cache):
    _, gamma, std = cache
    return dout * gamma / std, *layers.batchnorm_backward(dout, cache)[1:]


@rubric.batchnorm_backward.mistake("Your dx follows x through the mean, but not through the variance.")
def constant_variance(dout, cache):
    _, gamma, std = cache
    return (dout - dout.mean(axis=0)) * gamma / std, *layers.batchnorm_backward(dout, cache)[1:]


@rubric.dropout_forward.mistake("You drop the right share, but leave the rest unscaled, so the mean shrinks.")
def not_rescaled(x, p, training=True):
    out, cache = layers.dropout_forward(x, p, training)
    return np.where(out == 0, 0, x), cache


@rubric.dropout_forward.mistake("You drop entries outside training too.")
def always_drops(x, p, training=True):
    return layers.dropout_forward(x, p)


@rubric.dropout_backward.mistake("The forward pass scaled the entries that it kept. Your gradient does not.")
def mask_only(dout, cache):
    return dout * (cache != 0)


@rubric.weight_penalty.mistake("Your penalty is not squared: it is reg times the length of W.")
def norm_not_squared(W, reg):
    length = np.linalg.norm(W)
    return reg * length, reg * W / length


@rubric.sgd_momentum.mistake("The caller's w did not move. `w = ...` makes a new array; change w in place.")
def w_rebound(w, dw, state, **settings):
    optim.sgd_momentum(w.copy(), dw, state, **settings)


@rubric.sgd_momentum.mistake("You move w with the old velocity. Update the velocity first.")
def stale_velocity(w, dw, state, lr=0.1, momentum=0.9):
    w -= lr * state.get("velocity", 0)
    optim.sgd_momentum(w.copy(), dw, state, lr, momentum)


@rubric.rmsprop.mistake("You add eps under the root. Here it goes outside.")
def eps_under_root(w, dw, state, lr=0.01, decay=0.99, eps=1e-8):
    optim.rmsprop(w.copy(), dw, state, lr, decay, eps)
    w -= lr * dw / np.sqrt(state["v"] + eps)


@rubric.adam.mistake("You step with m and v as they are. They start at 0, so correct them for that bias.")
def no_bias_correction(w, dw, state, lr=0.01, beta1=0.9, beta2=0.999, eps=1e-8):
    optim.adam(w.copy(), dw, state, lr, beta1, beta2, eps)
    w -= lr * state["m"] / (np.sqrt(state["v"]) + eps)


@rubric.adam.mistake("You store the corrected averages, so the next step would correct them again.")
def stores_corrected(w, dw, state, lr=0.01, beta1=0.9, beta2=0.999, eps=1e-8):
    optim.adam(w, dw, state, lr, beta1, beta2, eps)
    state["m"] /= 1 - beta1 ** state["t"]
    state["v"] /= 1 - beta2 ** state["t"]


@rubric.network_forward.mistake("Your batch norm is always in training. Pass `training` on to it.")
class AlwaysTraining(model.Network):
    def forward(self, X, training=True):
        return super().forward(X, training=True)


@rubric.network_loss.mistake("Your gradients include the penalty, and your loss does not.")
class LossWithoutPenalty(model.Network):
    def loss(self, X, y, reg=0.0):
        return softmax_loss(self.forward(X)[0], y)[0], super().loss(X, y, reg)[1]


@rubric.network_loss.mistake("Your loss includes the penalty, and your gradients do not.")
class GradsWithoutPenalty(model.Network):
    def loss(self, X, y, reg=0.0):
        return super().loss(X, y, reg)[0], super().loss(X, y)[1]


@rubric.network_predict.mistake("You predict in training, so each row's class depends on the other rows.")
class PredictsInTraining(model.Network):
    def predict(self, X):
        return self.forward(X)[0].argmax(axis=1)

import net
import public

from autograder.authoring import Assignment, ready

assignment = Assignment(
    net,
    title="A tiny network",
    seed=0x868BBD658A739ACC336516236B3B626E,
    follow_through=True,
)


@assignment.task(points=2, driver=ready.forward_output)
def forward(rng, size):
    return rng.normal(size=(size.n, size.d)), rng.normal(size=(size.d, size.h))


@assignment.task(points={"dx": 2, "dW": 2}, driver=ready.backward_gradients, uses=["forward"])
def backward(rng, size):
    dout = rng.normal(size=(size.n, size.h))
    return dout, rng.normal(size=(size.n, size.d)), rng.normal(size=(size.d, size.h))


@assignment.task(points=2, target="Network.predict", driver=public.predictions)
def predict(rng, size):
    return rng.normal(size=(size.d, size.h)), rng.normal(size=(size.n, size.d))


@assignment.task(points=2, mutates=["W"])
def step(rng, size):
    W, dW = rng.normal(size=(2, size.d, size.h))
    return W, dW, size.pick(0.1, 0.5)


@forward.mistake("This layer applies no ReLU. The network does that.")
def with_relu(x, W):
    return (x @ W).clip(min=0), (x, W)


@backward.mistake("You averaged dW over the examples. Add it up.")
def averaged(dout, cache):
    x, W = cache
    return dout @ W.T, x.T @ dout / len(x)


@predict.mistake("Your predictions can be negative. Apply the ReLU.")
def no_relu(self, x):
    return x @ self.W


@step.mistake("You stepped uphill.")
def uphill(W, dW, rate):
    W += rate * dW

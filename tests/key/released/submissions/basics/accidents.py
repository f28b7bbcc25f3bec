def energy(x):
    total = 0
    for value in x:
        total += int(value) ** 2
    return total


def squared_loss(w, y):
    while True:
        pass


def direction(x):
    raise NotImplementedError


def classify(x):
    return x[len(x)]


def lengths(words):
    print(words)


def rectify(x, gain):
    x[x < 0] = 0
    return x * gain

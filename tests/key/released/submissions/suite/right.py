def mean(values):
    if not values:
        raise ValueError("no values")
    return sum(values) / len(values)


class Tally:
    def __init__(self):
        self.total = 0

    def add(self, values):
        self.total += sum(values)
        values.clear()

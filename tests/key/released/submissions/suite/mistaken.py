def mean(values):
    return sum(values) // len(values)


class Tally:
    def add(self, values):
        self.total = sum(values)

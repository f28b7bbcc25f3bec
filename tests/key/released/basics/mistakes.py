import basics as solution
import numpy as np
from rubric import Centerer, energy


@energy.mistake("You add up absolute values, and not squares.")
def absolute_values(x):
    return np.abs(x).sum()


@Centerer.mistake("You subtract the mean of the new values.")
class OwnMean(solution.Centerer):
    def transform(self, x):
        return x - x.mean()

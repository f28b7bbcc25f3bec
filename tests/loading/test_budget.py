"""The limit on a submission's words and signs holds however its code is split."""

import random

from autograder.loading.parsing import MAX_TOKENS, TokenBudget, count_tokens


def test_a_budget_refuses_just_what_counting_every_text_would():
    rng = random.Random(1)
    for _ in range(5):
        budget, left, refused = TokenBudget(), MAX_TOKENS, 0
        while refused < 3:
            text = rng.choice(["a+", "long_name = 1\n", "# remark\n", "\n("]) * rng.choice([1, 500, 40_000])
            fits = count_tokens(text) <= left
            assert budget.spend(text) is fits
            left -= count_tokens(text) if fits else 0
            refused += not fits

"""What each end has lent the other: objects that stay where they are, and are used through stand-ins."""

import weakref
from collections.abc import Callable
from typing import Any

from autograder.values.records import exactly


class _Loan(weakref.ref[Any]):
    """A weak reference to a stand-in."""

    __slots__ = ("number", "stand_in_id")
    number: int
    stand_in_id: int


class Ledger:
    def __init__(self) -> None:
        # By number, what this end has lent.
        self.lent: dict[int, Any] = {}
        # By the id of each stand-in, the number of the other end's loan.
        self.borrowed_numbers: dict[int, int] = {}
        self._borrowed: dict[int, _Loan] = {}
        self._ended: list[_Loan] = []

    def lend(self, value: Any) -> int:
        """Return the loan's number."""
        number = id(value)
        self.lent[number] = value
        return number

    def borrow(self, number: int, make_stand_in: Callable[[], Any]) -> Any:
        """Return the one stand-in for what the other end has lent. The loan ends when that is gone."""
        loan = self._borrowed.get(exactly(int, number))
        stand_in = None if loan is None else loan()
        if stand_in is None:
            stand_in = make_stand_in()
            loan = self._borrowed[number] = _Loan(stand_in, self._end)
            loan.number, loan.stand_in_id = number, id(stand_in)
            self.borrowed_numbers[id(stand_in)] = number
        return stand_in

    def take_returned(self) -> tuple[int, ...]:
        """Return the numbers of the other end's loans that have ended since the last call."""
        returned = []
        while self._ended:
            loan = self._ended.pop()
            was_lent_again = self._borrowed.get(loan.number) is not loan
            if not was_lent_again:
                del self._borrowed[loan.number]
                returned.append(loan.number)
        return tuple(returned)

    def _end(self, loan: _Loan) -> None:
        del self.borrowed_numbers[loan.stand_in_id]
        self._ended.append(loan)

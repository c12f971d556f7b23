"""The exact test behind `regressed`: bets on the coin, with α lent by a bank.

α starts in the bank. Before each toss of the coin, the bank recalls its loans and lends to the
metrics that are about to be launched. Each stakes part of its wealth on the coin, and a wealth of
1 is a proof.

Why at most a share α of runs has a false proof, even beside metrics that did change. Call a metric
*null* if the device gives the same values whichever build the coin picks. Its stake depends only
on the past and on those values, and the coin sets the sign, so its bets are fair under any drift.
A metric repays at most what it holds and at most what it owes, so winnings never reach the bank,
or through it another metric. Then

    S = the bank's balance + the wealth of null metrics + the debts of the others

is never negative, starts at α, is left as it was by every loan and repayment, and moves only by
fair bets. A null wealth of 1 needs S ≥ 1, which by Ville's inequality has a chance of at most α,
however often one looks and whenever one stops. The loans, stakes and schedule only have to rest on
the past: chosen badly they cost time, never validity.
"""

from collections.abc import Mapping
from dataclasses import dataclass

LARGEST_STAKE = 0.98
_ASKED_FOR_EACH_CHANCE = 2
"""A metric asks for this times its chance as a share of the bank, so an even chance gets it all."""


@dataclass(eq=False, slots=True)
class Account:
    """One metric's bets on one direction."""

    wealth: float = 0.0
    debt: float = 0.0
    peak: float = 0.0
    """The most that it has had. 1 is a proof."""

    def settle(self, payoff: float) -> None:
        """Win or lose this share of the wealth, which is between -1 and 1."""
        if self.peak < 1:
            self.wealth *= 1 + payoff
            self.peak = max(self.peak, self.wealth)


class Bank:
    """Holds what is left of one device's α. Its balance and all debts always add up to α."""

    def __init__(self, alpha: float) -> None:
        self.balance = alpha
        self._borrowers: list[Account] = []

    def withdraw(self, amount: float) -> float:
        """Take up to `amount` out for good, and return what was taken."""
        self.recall()
        taken = min(amount, self.balance)
        self.balance -= taken
        return taken

    def recall(self) -> None:
        for account in self._borrowers:
            repaid = min(account.debt, account.wealth)
            account.wealth -= repaid
            account.debt -= repaid
            self.balance += repaid
        self._borrowers = []

    def lend(self, chances: Mapping[Account, float]) -> None:
        """Lend to these accounts by their chance of a proof.

        The likeliest gets most even among equals: the first proof is the one that stops a merge.
        """
        self.recall()
        unproved = [account for account in chances if account.peak < 1]
        unproved.sort(key=lambda account: (round(chances[account], 2), account.wealth))
        asked = {
            account: min(_ASKED_FOR_EACH_CHANCE * chances[account], 1 / place)
            for place, account in enumerate(reversed(unproved), start=1)
        }
        scale = self.balance / max(sum(asked.values()), 1)
        for account, share in asked.items():
            account.wealth += scale * share
            account.debt += scale * share
            self.balance = max(self.balance - scale * share, 0.0)
        self._borrowers = unproved

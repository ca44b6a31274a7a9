"""How many statements a call may run, with the calls that it makes."""

from dataclasses import dataclass

PER_CALL = 4000
_SHRINKAGE = 8
_MOST_OVERSPENT = 3


@dataclass(slots=True)
class Budget:
    """Each call starts with its own. Once a caller has spent its own, it follows only small calls, and then none."""

    allowance: int = PER_CALL
    is_unlimited: bool = False  # for the start of a run, all of whose calls are followed
    spent: int = 0

    @property
    def is_left(self) -> bool:
        return self.spent < self.allowance

    def for_call(self) -> "Budget | None":
        if self.is_left or self.is_unlimited:
            return Budget(min(self.allowance, PER_CALL))
        allowance = self.allowance // _SHRINKAGE
        return Budget(allowance) if allowance > _SHRINKAGE and self.spent < self.allowance * _MOST_OVERSPENT else None


def for_start() -> Budget:
    return Budget(_SHRINKAGE * PER_CALL, is_unlimited=True)

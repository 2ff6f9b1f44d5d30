"""What a refinement tried, and what it kept."""

import dataclasses
from typing import Any


@dataclasses.dataclass(frozen=True)
class Refinement:
    """What a refinement tried. `rounds[0]` scores the topics that it started from."""

    rule: str
    metric: str  # the form of L: "full" or "diagonal"
    rounds: list[dict[str, Any]]
    skipped: str = ""  # why nothing was tried

    @property
    def accepted(self) -> int:
        return sum(entry["accepted"] for entry in self.rounds[1:])

    @property
    def summary(self) -> str:
        judge = "on held-out documents" if self.rule == "held_out" else "the paper's PMI"
        if self.skipped:
            return f"The topics are not refined: {self.skipped}."
        if not self.accepted:
            return f"No round of refinement improved {judge}, so the topics are not refined."
        return f"Kept {self.accepted} of {len(self.rounds) - 1} rounds, which improved {judge}."

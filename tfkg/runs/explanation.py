"""What `run.explain` returns."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Hop:
    """A triple of the graph, by its ids.

    Attributes:
        forward: the path goes from its head to its tail.
        reaches: the name of where the path then is: a title, or an entity's id.
    """

    head: str
    relation: str
    tail: str
    forward: bool
    reaches: str

    def __str__(self) -> str:
        arrow = f"-{self.relation}->" if self.forward else f"<-{self.relation}-"
        return f"{arrow} {self.reaches}"


@dataclass(frozen=True)
class Reason:
    """An item of the history.

    Attributes:
        contribution: how much lower the score is without it.
        path: from it to the recommended item. Empty if the graph has none of up to four hops.
        shared_users: how many users had both in training.
    """

    item_id: str
    title: str
    contribution: float
    path: list[Hop]
    shared_users: int

    def __str__(self) -> str:
        how = " ".join(map(str, self.path)) or f"(no path; {self.shared_users:,} users had both)"
        return f"{self.contribution:+.3f}  {self.title} {how}"


@dataclass(frozen=True)
class Explanation:
    """Why an item scores as it does.

    Attributes:
        details: what is particular to the model, as lists of rows. kecain has "intents" and
            "score_parts", and kcnr "history_attention" and "item_attention".
    """

    item_id: str
    title: str
    score: float
    reasons: list[Reason]
    details: dict[str, list[dict[str, Any]]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def lines(self) -> list[str]:
        lines = [f"{self.title} ({self.score:.3f})", *(f"  {each}" for each in self.reasons)]
        if not self.reasons:
            lines.append("  Nothing in the history raises this score.")
        for name, rows in self.details.items():
            lines.append(f"  {name.replace('_', ' ')}:")
            lines += [f"    {row['weight']:6.3f}  {row['label']}" for row in rows]
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())

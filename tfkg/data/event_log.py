"""All rows as they were read. Data for any cut-off is made from them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tfkg.data.events import DAY
from tfkg.data.fees import find_fees
from tfkg.data.interactions import reduce_to_pairs, stack_interactions
from tfkg.data.io import cells, flat_file
from tfkg.data.io.columns import plain
from tfkg.data.io.ids import share_ids
from tfkg.data.io.options import ReadOptions
from tfkg.data.io.tables import PARTS, UNSPLIT, Source, Table
from tfkg.data.pairs import Pairs, pair_keys
from tfkg.data.positives import RatingRule, mark_positives

FEES_NAMED = 5
INTERACTIONS = {UNSPLIT, *PARTS}
BASKET_GAP = DAY / 4
QUANTITIES = ("quantity", "qty", "units")


@dataclass(frozen=True)
class EventLog:
    """The rows of `stack_interactions`, with the ids that they count and the other tables.

    Attributes:
        dated: times are seconds since 1970, and not positions in a sequence.
        is_flat: the item table has the same lines as the rows.
        is_flat_by_guess: and was not given, but taken from them for a column such as `title`.
        has_fees: the rows are lines of invoices. A film or a song may well be called Delivery.
    """

    source: Source
    options: ReadOptions
    rows: pd.DataFrame
    user_ids: pd.Index
    item_ids: pd.Index
    tables: dict[str, Table]
    dated: bool
    is_flat: bool
    is_flat_by_guess: bool
    has_fees: bool

    @classmethod
    def read(cls, source: Source, options: ReadOptions) -> "EventLog":
        """Notes go to the source's."""
        tables, notes, is_own = source.tables, source.notes, source.protocol.read_events
        names = {
            plain(name) for role in tables.keys() & INTERACTIONS for name in tables[role].frame
        }
        is_flat = by_guess = False
        if is_own and UNSPLIT in tables and "items" in tables:
            is_flat = tables["items"].frame.equals(tables[UNSPLIT].frame)
        elif is_own and UNSPLIT in tables and flat_file.has_titles(tables[UNSPLIT], options):
            tables["items"], is_flat, by_guess = tables[UNSPLIT], True, True
        tables = cells.standardise(tables, options, notes, events=is_own, is_flat=is_flat)
        if "triples" in tables:
            tables["triples"] = share_ids(tables["triples"], "head", "tail")
        rows, user_ids, item_ids, dated = stack_interactions(tables, options, is_flat, notes)
        is_invoice = "basket" in rows or ("amount" in rows and not names.isdisjoint(QUANTITIES))
        if "basket" in rows and dated:
            rows["time"] = _basket_times(rows)
        return cls(
            replace(source, tables={}),  # the rows as they were typed take much memory
            options,
            rows.drop(columns="basket", errors="ignore"),
            user_ids,
            item_ids,
            {role: each for role, each in tables.items() if role not in INTERACTIONS},
            dated,
            is_flat,
            by_guess,
            is_invoice and not options.keep_fees,
        )

    def until(self, cut_off: float) -> "EventLog":
        """What had happened by then."""
        source = replace(self.source, notes=[], variants=[])
        return replace(self, source=source, rows=self.rows[self.rows["time"] <= cut_off])

    def screened(self, item_columns: pd.Index, triples: pd.Index) -> "EventLog":
        """With only these columns of its item table, and these rows of its triples.

        Those tables have no dates. What restates the whole log would bring the future into a
        past, whose own rows could not show that.
        """
        tables = dict(self.tables)
        if (items := tables.get("items")) and not self.is_flat:
            kept = items.frame.columns.isin(["item_id", *item_columns])
            tables["items"] = replace(items, frame=items.frame.loc[:, kept])
        if (given := tables.get("triples")) and len(triples) < len(given.frame):
            tables["triples"] = replace(given, frame=given.frame[given.frame.index.isin(triples)])
        return replace(self, tables=tables)

    def of_products(self) -> "EventLog":
        """With the item table that these rows give, and without their fees."""
        tables = {role: each for role, each in self.tables.items() if role != "items"}
        items = self._item_table()
        log = replace(self, tables=tables | ({"items": items} if items else {}))
        return log._without_fees() if self.has_fees else log

    def pairs_between(self, start: float, end: float, rule: RatingRule) -> Pairs:
        """Those of the events after `start`, up to `end`, with the rating rule of their past."""
        rows = self.until(end).of_products().rows if self.has_fees else self.rows
        rows = rows[rows["time"].between(start, end, "right")]
        if rows.empty:
            return Pairs.none()
        return reduce_to_pairs(rows, mark_positives(rows, rule, []), [], []).pairs

    def _item_table(self) -> Table | None:
        items, notes = self.tables.get("items"), self.source.notes
        if items and self.is_flat:
            # Only rows that are events say what an item is, so none from after a cut-off does.
            items = replace(items, frame=items.frame[items.frame.index.isin(self.rows.index)])
        if items and self.is_flat_by_guess and not flat_file.titles_are_the_items(items):
            unused = ", ".join(repr(name) for name in items.frame if name != "item_id")
            notes.append(
                f"In {items.origin}, {unused} went unused: titles differ among an item's rows. "
                "If they do describe the items, give the file as --items too."
            )
            return None
        if items and self.source.protocol.item_graph:
            return flat_file.add_title(items, self.options, notes)
        return items

    def _without_fees(self) -> "EventLog":
        items, tables = self.tables.get("items"), dict(self.tables)
        used = np.bincount(self.rows["item"], minlength=len(self.item_ids)) > 0
        listed = pd.Index(items.frame["item_id"].unique()) if items else self.item_ids[:0]
        fees = find_fees(self.item_ids[used].union(listed), items)
        if items:
            frame = items.frame[~items.frame["item_id"].isin(fees.index)]
            tables["items"] = replace(items, frame=frame)
        is_fee = self.item_ids.isin(fees.index)[self.rows["item"]]
        if len(fees):
            counts = self.item_ids[self.rows["item"][is_fee]].value_counts()
            fees = fees.iloc[np.argsort(-counts.reindex(fees.index, fill_value=0), kind="stable")]
            more = f" and {len(fees) - FEES_NAMED:,} more" * (len(fees) > FEES_NAMED)
            self.source.notes.append(
                f"{is_fee.sum():,} rows are fees and not products, and were set aside: "
                f"{', '.join(fees.iloc[:FEES_NAMED])}{more}. --keep-fees keeps them."
            )
        return replace(self, rows=self.rows[~is_fee], tables=tables)


def _basket_times(rows: pd.DataFrame) -> np.ndarray:
    """A basket happens at its last moment, so that no cut-off falls inside it."""
    keys = pair_keys(rows["user"].to_numpy(), rows["basket"].to_numpy())
    times = rows["time"].to_numpy(copy=True)
    order = np.flatnonzero((rows["basket"] > 0) & np.isfinite(times))
    order = order[np.lexsort((times[order], keys[order]))]
    # A number that is used again on another day names another basket.
    ends = (np.diff(keys[order], append=-1) != 0) | (np.diff(times[order], append=0) > BASKET_GAP)
    times[order] = times[order][ends][np.cumsum(ends) - ends]
    return times

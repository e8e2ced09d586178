"""Popularity over the last hour, on the next-item test cases of the workspace in the current folder.

Usage: python benchmarks/last_hour.py

The ranking is made anew every minute, from the 60 whole minutes before.
"""

import sessrec
from sessrec.metrics import at_cutoffs

RANKS = """
    with cases as (
        select target_item_id as item_id, floor(epoch(as_of) / 60) as minute from next_items where split = 'test'
    ),
    by_minute as (
        select item_id, floor(epoch(event_time) / 60) as minute, count(*) as events from int_item_events group by all
    ),
    ranked as (
        select minute + later as minute, item_id, row_number() over (
            partition by minute + later order by sum(events) desc, item_id
        ) as rank
        from by_minute, range(1, 61) as hour (later)
        where minute + later in (select minute from cases)
        group by minute + later, item_id
    )
    select coalesce(rank, 'infinity'::double) as rank from cases left join ranked using (minute, item_id)
"""

if __name__ == "__main__":
    print(at_cutoffs(sessrec.sql(RANKS)["rank"]))

-- One row per case and slot of its list. Clicks on one list share its features and differ in their labels.
with cases as (select * from {{ ref('int_cases') }}),

counters as (select * from {{ ref('int_slot_counters') }}),

items as (select * from {{ ref('stg_listed_items') }}),

shared_lists as (
    select
        list_key,
        list(clicked_position) as clicked_positions
    from cases
    group by list_key
    having count(*) > 1
)

select
    counters.*,
    cases.subsession_key,
    cases.session_key,
    cases.history_until,
    cases.history_at_start,
    items.item_id,
    counters.position = cases.clicked_position as is_clicked,
    coalesce(
        list_contains(shared_lists.clicked_positions, counters.position) and not is_clicked,
        false
    ) as is_other_click
from counters
inner join cases on counters.list_key = cases.list_key
left join shared_lists on counters.list_key = shared_lists.list_key
left join items on counters.item_key = items.item_key

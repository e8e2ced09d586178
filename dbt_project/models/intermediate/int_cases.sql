-- One row per click on a shown list, with what its session had done when the list was shown.
{{ config(materialized='stored', meta={'update': 'sessions'}) }}
{% set filters = var('context').get('filters', {}).get('type') == 'list' %}

with lists as (select * from {{ ref('stg_lists') }}),

clicks as (select * from {{ ref('stg_clicks') }}),

steps as (select * from {{ ref('int_steps') }}),

sorts as (
    select * from steps
    where step_number = last_sort_step
)

select
    clicks.subsession_key,
    lists.list_key,
    lists.session_key,
    lists.origin,
    lists.session_id,
    lists.user_id,
    lists.user_key,
    clicks.event_order,
    coalesce(clicks.step, cast(clicks.event_order as varchar)) as step,
    lists.row_id,
    lists.as_of,
    lists.history_until,
    -- History up to here holds nothing of this session, whether or not the session is stored.
    {{ add_microseconds('lists.history_until', 'coalesce(' ~ microseconds_between(
        'lists.as_of', 'steps.last_time'
    ) ~ ' - steps.session_us, 0)') }} as history_at_start,
    clicks.is_past_cap,
    clicks.clicked_at,
    clicks.item_id as clicked_item_id,
    clicks.position as clicked_position,
    lists.list_length,
    {% for name in var('context') if not (filters and name == 'filters') %}
        lists.{{ identifier(name) }},
    {% endfor %}
    -- A sort order chosen since the last click counts as one more active filter.
    list_sort(list_distinct(list_append(
        {{ 'lists.filters' if filters else 'cast([] as varchar[])' }},
        if(steps.last_sort_step > steps.last_click_step, sorts.reference, null)
    ))) as filters,
    coalesce(steps.clicks_so_far, 0) as earlier_clicks,
    coalesce(steps.step_number - steps.last_click_step, 0) as steps_since_click,
    coalesce(steps.step_number, 0) as total_steps,
    coalesce(steps.session_us, 0) / 1e6 as session_seconds,
    clicks.item_id is not null
    and not clicks.is_past_cap
    and (lists.origin != 'log' or total_steps >= {{ amount('min_steps_before_click') }}) as is_usable
from clicks
inner join lists on clicks.list_key = lists.list_key
left join steps on lists.session_key = steps.session_key and lists.event_order = steps.next_event_order
left join sorts on steps.session_key = sorts.session_key and steps.last_sort_step = sorts.step_number

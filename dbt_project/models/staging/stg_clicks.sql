-- One row per click on a shown list.
-- depends_on: {{ ref('stg_events') }} {{ ref('stg_slots') }}
{{ config(materialized='stored', meta={'update': 'rows'}) }}

with lists as (select * from {{ ref('stg_lists') }}),

{% if layout() not in ['click_rows', 'no_lists'] %}
    loose_clicks as (
        select * from {{ ref('stg_events') }}
        where is_click and not has_list
    ),

    any_list as (select * from {{ ref('stg_slots') }}),

    named_list as (select * from any_list),

    whole_list as (select * from lists),

    matched as (
        select
            loose_clicks.*,
            if(
                loose_clicks.item_key is null,
                whole_list.list_key,
                coalesce(named_list.list_key, any_list.list_key)
            ) as list_key
        from loose_clicks
        {% for earlier, keys in [
            ('named_list', ['session_key', 'item_key', 'list_id']),
            ('any_list', ['session_key', 'item_key']),
            ('whole_list', ['session_key']),
        ] %}
            {{ join_latest('loose_clicks', earlier, keys, 'loose_clicks.event_order > ' ~ earlier ~ '.event_order') }}
        {% endfor %}
    ),
{% endif %}

clicks as (
    select
        list_key,
        event_order,
        row_id,
        step,
        is_past_cap,
        known_at as clicked_at,
        own_clicked_id as item_id
    from lists
    where has_own_click
    {% if layout() not in ['click_rows', 'no_lists'] %}
        union all
        select
            list_key,
            event_order,
            row_id,
            step,
            is_past_cap,
            event_time as clicked_at,
            reference as item_id
        from matched
        where list_key is not null
        union all
        -- A list that is sent to `predict` before any click on it is a case with no label.
        select
            lists.list_key,
            lists.event_order,
            lists.row_id,
            lists.step,
            lists.is_past_cap,
            lists.known_at as clicked_at,
            null as item_id
        from lists
        anti join matched on lists.list_key = matched.list_key
        where lists.origin = 'request' and not lists.has_own_click
    {% endif %}
)

select
    {{ surrogate_key(['lists.session_key', 'clicks.event_order']) }} as subsession_key,
    clicks.*,
    if(clicks.item_id is null, null, list_position(lists.item_keys, {{ surrogate_key(['clicks.item_id']) }}))
        as position
from lists
inner join clicks on lists.list_key = clicks.list_key

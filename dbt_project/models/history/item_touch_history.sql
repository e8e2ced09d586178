-- Each item's running totals of clicks, interactions and dwell: over all sessions, and within each.

with moments as (
    select
        item_key,
        session_key,
        known_at,
        cast(sum(clicks) as integer) as clicks,
        cast(sum(interactions) as integer) as interactions,
        cast(sum(dwell_us) as bigint) as dwell_us
    from {{ ref('int_touches') }}
    where feeds_history
    group by item_key, session_key, known_at
),

increments as (
    select
        *,
        cast(sum(clicks) over by_session as integer) as session_clicks,
        cast(sum(interactions) over by_session as integer) as session_interactions,
        cast(sum(dwell_us) over by_session as bigint) as session_dwell_us
    from moments
    window by_session as (partition by item_key, session_key order by known_at)
)

{{ running_totals(['item_key'], {'clicks': 'integer', 'interactions': 'integer', 'dwell_us': 'bigint'}) }}

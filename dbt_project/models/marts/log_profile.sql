-- The log at a glance, as `sessrec init` and `sessrec build` print it. It reads staging alone.
{{ config(enabled=target.type == 'duckdb') }}

with rows_in as (select * from {{ ref('stg_row_check') }}),

events as (
    select
        count(distinct session_key) as sessions,
        count(distinct item_key) as items,
        count(*) filter (where is_click) as clicks,
        count(*) filter (where is_past_cap) as capped_events,
        count(distinct session_key) filter (where is_past_cap) as capped_sessions,
        count(distinct session_key) filter (where origin = 'test') as test_sessions,
        concat(min(event_time), ' to ', max(event_time), ' UTC') as span
    from {{ ref('stg_events') }}
),

lists as (
    select
        count(*) as lists,
        max(list_length) as longest,
        sum(list_length - coalesce(list_count(prices), 0)) as unpriced
    from {{ ref('stg_lists') }}
),

clicks as (select count(*) as matched from {{ ref('stg_clicks') }}),

measures as (
    select
        unnest([
            ('rows', format('{:,}', rows_in.rows_in)),
            ('rows used', format('{:,}', rows_in.rows_in - rows_in.rows_rejected)),
            ('sessions', format('{:,}', events.sessions)),
            ('sessions in the test files', format('{:,}', nullif(events.test_sessions, 0))),
            ('items acted on', format('{:,}', events.items)),
            ('time span', {{ 'events.span' if has_role('time') else "'none: order only'" }}),
            ('shown lists', format('{:,}, of up to {:,} items', lists.lists, lists.longest)),
            ('slots with no price', format('{:,}', if({{ has_role('prices') }}, nullif(lists.unpriced, 0), null))),
            ('clicks on lists', format('{:,}', nullif(clicks.matched, 0))),
            ('clicks that match no list', if(
                events.clicks > clicks.matched,
                format('{:,} ({:.1f}%)', events.clicks - clicks.matched, 100 - 100 * clicks.matched / events.clicks),
                null
            )),
            ('events past the session cap', format(
                '{:,} in {:,} sessions', nullif(events.capped_events, 0), events.capped_sessions
            ))
        ]) as entry,
        unnest(range(11)) as place
    from rows_in
    cross join events
    cross join lists
    cross join clicks
)

select
    place,
    entry[1] as measure,
    entry[2] as value
from measures
where entry[2] is not null
union all
select
    11 as place,
    'rejected: ' || reason as measure,
    format('{:,}', count(*)) as value
from {{ ref('rejected_rows') }}
group by reason

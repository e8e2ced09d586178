-- One row per case and retrieved item. Each number added here is a feature of a candidate.
{% set windows = ['1k', '10k', '100k'] %}

with prefixes as (
    select prefixes.* from {{ ref('int_prefix_splits') }} as prefixes
    semi join {{ ref('retrieved_items') }} as retrieved on prefixes.next_item_key = retrieved.next_item_key
),

events as (
    select events.* from {{ ref('int_item_events') }} as events
    semi join prefixes on events.session_key = prefixes.session_key
),

clock as (select * from {{ ref('log_clock') }}),

cases as (
    select
        prefixes.next_item_key,
        prefixes.session_key,
        prefixes.user_key,
        prefixes.item_number,
        prefixes.history_until,
        prefixes.history_at_start,
        prefixes.item_key as last_key,
        {% for window in windows %}
            coalesce(clock.time_{{ window }}_ago, timestamp '0001-01-01') as start_{{ window }},
        {% endfor %}
        earlier.item_key as second_key
    from prefixes
    left join events as earlier
        on prefixes.session_key = earlier.session_key and prefixes.item_number - 1 = earlier.item_number
    {{ join_history('prefixes', 'clock', [], 'prefixes.history_at_start') }}
),

pairs as (
    select
        cases.*,
        retrieved.item_id,
        {{ surrogate_key(['retrieved.item_id']) }} as item_key
    from {{ ref('retrieved_items') }} as retrieved
    inner join cases on retrieved.next_item_key = cases.next_item_key
),

own as (
    select
        session_key,
        item_key,
        item_number,
        cast(row_number() over one_item as integer) as touches,
        min(item_number) over one_item as first_number
    from events
    window one_item as (partition by session_key, item_key order by item_number)
),

placed as (
    select
        pairs.*,
        coalesce(own.touches, 0) as local_touches,
        pairs.item_number - own.item_number as steps_since_touch,
        own.first_number as first_touch_step,
        -- History may hold this session's events on its own items, so for those it is read from before the session.
        if(own.touches is null, pairs.history_until, pairs.history_at_start) as read_until
    from pairs
    {{ join_latest('pairs', 'own', ['session_key', 'item_key'], 'pairs.item_number >= own.item_number') }}
),

totals as (select * from {{ ref('item_touch_history') }}),

{% for window in windows %}
    before_{{ window }} as (select * from {{ ref('item_touch_history') }}),
{% endfor %}

{% for place in ['last', 'second'] %}
    with_{{ place }} as ({{ history_of(ref('item_pair_history'), 'earlier_key', 'cases', place ~ '_key') }}),
{% endfor %}

of_user as (select * from {{ ref('user_item_history') }})

select
    placed.next_item_key,
    placed.item_key,
    placed.item_id,
    placed.local_touches,
    placed.steps_since_touch,
    placed.first_touch_step,
    coalesce(totals.clicks + totals.interactions, 0) as global_events,
    {% for window in windows %}
        global_events - coalesce(before_{{ window }}.clicks + before_{{ window }}.interactions, 0)
            as events_in_last_{{ window }},
        (events_in_last_{{ window }} + 0.1) / (global_events + 1) as share_in_last_{{ window }},
    {% endfor %}
    {% for place in ['last', 'second'] %}
        coalesce(with_{{ place }}.transitions, 0) as transitions_from_{{ place }},
        coalesce(with_{{ place }}.meetings, 0) as meetings_with_{{ place }},
        meetings_with_{{ place }} / (global_events + 5) as meeting_rate_with_{{ place }},
    {% endfor %}
    {% if has_role('user') %}
        coalesce(of_user.touches, 0) as user_touches,
    {% endif %}
    (transitions_from_last + 0.1)
    / (sum(coalesce(with_last.transitions, 0)) over (partition by placed.next_item_key) + 2) as transition_share
from placed
{{ join_history('placed', 'totals', ['item_key'], 'placed.read_until') }}
{% for window in windows %}
    {{ join_history('placed', 'before_' ~ window, ['item_key'], 'placed.start_' ~ window) }}
{% endfor %}
{% for place in ['last', 'second'] %}
    {{ join_history('placed', 'with_' ~ place, [(place ~ '_key', 'earlier_key'), 'item_key'], 'placed.read_until') }}
{% endfor %}
{% if has_role('user') %}
    {{ join_history('placed', 'of_user', ['user_key', 'item_key'], 'placed.history_at_start') }}
{% endif %}

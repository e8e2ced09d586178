-- One row per case and slot, with its item's views and clicks in other sessions lately.
-- A window reaches back at least to the session's start, so its far end holds nothing of the session.
-- depends_on: {{ ref('item_view_history') }} {{ ref('item_touch_history') }}
{% set windows = {'hour': 3600, 'day': 86400} if has_group('trends') else {} %}

with candidates as (
    select
        *,
        {% for name, seconds in windows.items() %}
            least(history_at_start, {{ add_microseconds('history_until', -1000000 * seconds) }}) as {{ name }}_start,
        {% endfor %}
        global_clicks / (global_views + 10) as click_rate
    from {{ ref('int_candidates') }}
),

{% for name in windows %}
    {{ name }}_views as ({{ of_listed_items(ref('item_view_history')) }}),

    {{ name }}_touches as ({{ of_listed_items(ref('item_touch_history')) }}),
{% endfor %}

first_views as ({{ of_listed_items(ref('item_first_views')) }})

select
    {% for name in windows %}
        candidates.global_views - coalesce({{ name }}_views.views, 0) as views_last_{{ name }},
        candidates.global_clicks - coalesce({{ name }}_touches.clicks, 0) as clicks_last_{{ name }},
        (clicks_last_{{ name }} + 0.25) / (views_last_{{ name }} + 5) as click_rate_last_{{ name }},
    {% endfor %}
    {% if windows %}
        coalesce({{ seconds_between('first_views.known_at', 'candidates.history_at_start') }}, 0) as item_age_seconds,
    {% endif %}
    candidates.*
from candidates
{% for name in windows %}
    {{ join_history('candidates', name ~ '_views', ['item_key'], 'candidates.' ~ name ~ '_start') }}
    {{ join_history('candidates', name ~ '_touches', ['item_key'], 'candidates.' ~ name ~ '_start') }}
{% endfor %}
{% if windows %}
    {{ join_history('candidates', 'first_views', ['item_key'], 'candidates.history_at_start') }}
{% endif %}

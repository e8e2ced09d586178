-- One row per case and slot, set against the rest of its list and against what its session has done.
-- depends_on: {{ ref('rel_user_items') }}
{# An item can fill two slots, and the first of them stands for it. #}
{% set latest_first = 'recency.touch_rank * 10000 + candidates.position' %}

with candidates as (select * from {{ ref('rel_trends') }}),

recency as (select * from {{ ref('rel_item_recency') }}),

earlier as (select * from {{ ref('rel_earlier_lists') }}),

compared as (
    select
        candidates.*,
        recency.* exclude (subsession_key, item_key),
        -- Users work down a list, so the next click tends to fall just below the last thing touched.
        min(if(recency.touch_rank = 1, candidates.position, null)) over one_list as last_item_position,
        candidates.position - last_item_position as offset_from_last,
        candidates.position - min(if(recency.touch_rank = 2, candidates.position, null)) over one_list
            as offset_from_second_last,
        candidates.position - arg_min(candidates.position, {{ latest_first }}) over one_list
            as offset_from_latest_listed,
        candidates.position - arg_max(candidates.position, recency.click_step * 10000 - candidates.position)
            over one_list as offset_from_last_click,
        candidates.position - max(if(recency.touch_rank > 0, candidates.position, null)) over one_list
            as offset_from_lowest_touched,
        candidates.position - max(if(recency.touch_rank > 0, candidates.position, null)) over above
            as offset_from_touched_above,
        count(recency.touch_rank) over one_list as touched_in_list,
        {{ log_ratio('candidates.price', 'min(candidates.price) over above') }} as price_to_cheapest_above,
        {{ log_ratio('candidates.price', 'avg(candidates.price) over above') }} as price_to_mean_above,
        {{ log_ratio('candidates.price', 'median(candidates.price) over one_list') }} as price_to_median,
        {{ log_ratio('candidates.price', 'avg(if(recency.touch_rank > 0, candidates.price, null)) over one_list') }}
            as price_to_touched,
        {{ log_ratio('candidates.price', 'arg_min(candidates.price, ' ~ latest_first ~ ') over one_list') }}
            as price_to_last_touched,
        if(candidates.price is null, null, rank(order by candidates.price) over one_list) as price_rank,
        candidates.local_views - avg(candidates.local_views) over one_list as local_views_to_list,
        (candidates.global_views + 1) / (avg(candidates.global_views) over one_list + 1) as global_views_to_list,
        {% if has_group('trends') %}
            candidates.click_rate_last_hour / avg(candidates.click_rate_last_hour) over one_list
                as click_rate_last_hour_to_list,
            rank(order by candidates.item_age_seconds) over one_list as item_age_rank,
        {% endif %}
        round(candidates.click_rate - avg(candidates.click_rate) over one_list, 9) as click_rate_to_list
    from candidates
    left join recency on candidates.subsession_key = recency.subsession_key and candidates.item_key = recency.item_key
    window
        one_list as (
            partition by candidates.subsession_key order by candidates.position
            rows between unbounded preceding and unbounded following
        ),
        above as (
            partition by candidates.subsession_key order by candidates.position
            rows between unbounded preceding and 1 preceding
        )
)

select
    compared.*,
    {% if has_group('user') %}
        coalesce(user_items.user_views, 0) as user_views,
        coalesce(user_items.user_clicks, 0) as user_clicks,
        {{ seconds_between('user_items.last_viewed_at', 'cases.as_of') }} as seconds_since_user_view,
    {% endif %}
    cases.list_length - compared.position as slots_below,
    cases.total_steps - compared.last_step as steps_since_touch,
    cases.total_steps - compared.first_step as steps_since_first_touch,
    {{ seconds_between('compared.last_time', 'cases.as_of') }} as seconds_since_touch,
    list_position(earlier.previous_item_keys, compared.item_key) as previous_position,
    -- Negative for an item that was passed over on the way to the click.
    previous_position - earlier.previous_clicked_position as previous_offset_from_click,
    compared.position - previous_position as slots_moved,
    {{ log_ratio('compared.price', 'earlier.usual_clicked_price') }} as price_to_clicked,
    {{ log_ratio('compared.price', 'earlier.last_clicked_price') }} as price_to_last_clicked
from compared
inner join {{ ref('int_cases') }} as cases on compared.subsession_key = cases.subsession_key
left join earlier on compared.list_key = earlier.list_key
{% if has_group('user') %}
    left join {{ ref('rel_user_items') }} as user_items
        on compared.subsession_key = user_items.subsession_key and compared.item_key = user_items.item_key
{% endif %}

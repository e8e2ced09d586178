-- One row per case and slot, set against the rest of its list and against what its session has done.
-- depends_on: {{ ref('rel_user_items') }}
{# An item can fill two slots, and the first of them stands for it. #}
{% set latest_first = 'touch_rank * 10000 + position' %}

with candidates as (select * from {{ ref('rel_trends') }}),

recency as (select * from {{ ref('rel_item_recency') }}),

earlier as (select * from {{ ref('rel_earlier_lists') }}),

slots as (
    select
        candidates.*,
        recency.* exclude (subsession_key, item_key),
        if(recency.touch_rank > 0, candidates.position, null) as touched_position,
        max(if(recency.touch_rank > 0, candidates.position, null)) over above as touched_above,
        min(candidates.price) over above as cheapest_above,
        avg(candidates.price) over above as mean_price_above
    from candidates
    left join recency on candidates.subsession_key = recency.subsession_key and candidates.item_key = recency.item_key
    window above as (
        partition by candidates.subsession_key order by candidates.position
        rows between unbounded preceding and 1 preceding
    )
),

-- As window functions, these would take most of the time of a request.
lists as (
    select
        subsession_key,
        min(if(touch_rank = 1, position, null)) as last_item_position,
        min(if(touch_rank = 2, position, null)) as second_last_position,
        arg_min(position, {{ latest_first }}) as latest_listed_position,
        arg_max(position, click_step * 10000 - position) as last_click_position,
        max(touched_position) as lowest_touched_position,
        count(touch_rank) as touched_in_list,
        median(price) as median_price,
        avg(if(touch_rank > 0, price, null)) as touched_price,
        arg_min(price, {{ latest_first }}) as last_touched_price,
        list_sort(list(price)) as sorted_prices,
        avg(local_views) as mean_local_views,
        avg(global_views) as mean_global_views,
        {% if has_group('trends') %}
            avg(click_rate_last_hour) as mean_click_rate_last_hour,
            list_sort(list(item_age_seconds)) as sorted_ages,
        {% endif %}
        avg(click_rate) as mean_click_rate
    from slots
    group by subsession_key
),

compared as (
    select
        slots.*,
        -- Users work down a list, so the next click tends to fall just below the last thing touched.
        lists.last_item_position,
        slots.position - lists.last_item_position as offset_from_last,
        slots.position - lists.second_last_position as offset_from_second_last,
        slots.position - lists.latest_listed_position as offset_from_latest_listed,
        slots.position - lists.last_click_position as offset_from_last_click,
        slots.position - lists.lowest_touched_position as offset_from_lowest_touched,
        slots.position - slots.touched_above as offset_from_touched_above,
        lists.touched_in_list,
        {{ log_ratio('slots.price', 'slots.cheapest_above') }} as price_to_cheapest_above,
        {{ log_ratio('slots.price', 'slots.mean_price_above') }} as price_to_mean_above,
        {{ log_ratio('slots.price', 'lists.median_price') }} as price_to_median,
        {{ log_ratio('slots.price', 'lists.touched_price') }} as price_to_touched,
        {{ log_ratio('slots.price', 'lists.last_touched_price') }} as price_to_last_touched,
        if(slots.price is null, null, list_position(lists.sorted_prices, slots.price)) as price_rank,
        slots.local_views - lists.mean_local_views as local_views_to_list,
        (slots.global_views + 1) / (lists.mean_global_views + 1) as global_views_to_list,
        {% if has_group('trends') %}
            round(slots.click_rate_last_hour / lists.mean_click_rate_last_hour, 9) as click_rate_last_hour_to_list,
            list_position(lists.sorted_ages, slots.item_age_seconds) as item_age_rank,
        {% endif %}
        round(slots.click_rate - lists.mean_click_rate, 9) as click_rate_to_list
    from slots
    inner join lists on slots.subsession_key = lists.subsession_key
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

-- One row per list: the list before it in its session, and what the session had clicked by then.
with lists as (select * from {{ ref('stg_lists') }}),

clicks as (
    select
        clicks.list_key,
        lists.session_key,
        clicks.event_order,
        clicks.position,
        lists.prices[clicks.position] as price,
        {{ log_ratio('lists.prices[clicks.position]', 'list_median(lists.prices)') }} as price_level
    from {{ ref('stg_clicks') }} as clicks
    inner join lists on clicks.list_key = lists.list_key
    where clicks.position is not null
),

clicked as (
    select
        *,
        avg(position) over so_far as mean_position,
        exp(avg({{ log_ratio('price', 1) }}) over so_far) as usual_price,
        round(avg(price_level) over so_far, 9) as mean_price_level
    from clicks
    window so_far as (partition by session_key order by event_order)
)

select
    lists.list_key,
    previous.item_keys as previous_item_keys,
    clicked.price as last_clicked_price,
    clicked.usual_price as usual_clicked_price,
    clicked.mean_price_level as clicked_price_level,
    clicked.mean_position as mean_clicked_position,
    if(clicked.list_key = previous.list_key, clicked.position, null) as previous_clicked_position,
    if(previous.list_key is null, null, len(list_intersect(previous.item_keys, lists.item_keys)) / lists.list_length)
        as list_overlap
from lists
{{ join_latest('lists', 'clicked', ['session_key'], 'lists.event_order > clicked.event_order') }}
left join lists as previous on lists.session_key = previous.session_key and lists.list_number - 1 = previous.list_number

-- One row per case and item that its user was shown or clicked before this session began.
{% set latest_lists = 20 %}

with cases as (select * from {{ ref('int_cases') }}),

lists as ({{ history_of(ref('list_history'), 'user_key', 'cases') }}),

numbered as (
    select
        user_key,
        known_at,
        item_keys,
        count(*) over (partition by user_key order by known_at) as lists_so_far,
        row_number() over (partition by user_key order by known_at, list_key) as list_number
    from lists
),

wanted as (
    select
        cases.subsession_key,
        cases.user_key,
        unnest(range(greatest(1, numbered.lists_so_far - {{ latest_lists }} + 1), numbered.lists_so_far + 1))
            as list_number
    from cases
    {{ join_history('cases', 'numbered', ['user_key'], 'cases.history_at_start') }}
    where numbered.lists_so_far is not null
),

shown as (
    select
        wanted.subsession_key,
        numbered.known_at,
        unnest(numbered.item_keys) as item_key
    from wanted
    inner join numbered on wanted.user_key = numbered.user_key and wanted.list_number = numbered.list_number
),

viewed as (
    select
        shown.subsession_key,
        shown.item_key,
        cases.user_key,
        cases.history_at_start,
        cast(count(*) as integer) as user_views,
        max(shown.known_at) as last_viewed_at
    from shown
    inner join cases on shown.subsession_key = cases.subsession_key
    group by all
),

clicks as ({{ history_of(ref('user_click_history'), 'user_key', 'cases') }})

select
    viewed.subsession_key,
    viewed.item_key,
    viewed.user_views,
    viewed.last_viewed_at,
    coalesce(clicks.clicks, 0) as user_clicks
from viewed
{{ join_history('viewed', 'clicks', ['user_key', 'item_key'], 'viewed.history_at_start') }}

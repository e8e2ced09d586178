-- Which part of the data each case belongs to.
-- depends_on: {{ ref('split_cutoffs') }}
with cases as (select * from {{ ref('int_cases') }}),

{% if choice('split_by', ['time', 'thesis']) == 'time' %}
    assigned as (
        select
            cases.*,
            case
                when cases.clicked_at <= cutoffs.train_until then 'train'
                when cases.clicked_at <= cutoffs.validation_until then 'validation'
                else 'test'
            end as split
        from cases
        cross join {{ ref('split_cutoffs') }} as cutoffs
    )
{% else %}
    dated as (
        select
            *,
            coalesce('user ' || user_id, 'session ' || session_id) as person,
            case
                when {{ is_one_of('left(cast(clicked_at as varchar), 10)', var('test_days')) }} then 'test'
                when {{ is_one_of('left(cast(clicked_at as varchar), 10)', var('validation_days')) }} then 'validation'
                when cast(clicked_at as date) > {{ literal(var('test_days') | map('string') | max) }} then 'unused'
                else 'train'
            end as period
        from cases
    ),

    -- The click with the most steps before it is the last of a user's largest session.
    marked as (
        select
            *,
            is_usable and period in ('validation', 'test') and 1 = row_number() over (
                partition by origin, person, period, is_usable
                order by total_steps desc, clicked_at desc, session_id desc, event_order desc
            ) as is_held_out
        from dated
    ),

    assigned as (
        select
            *,
            case
                when is_held_out or period = 'unused' then period
                -- Training sees nothing that a user did after their held-out click.
                when bool_or(is_held_out) over (
                    partition by origin, person order by clicked_at, session_id, event_order
                ) then 'unused'
                else 'train'
            end as split
        from marked
    )
{% endif %}

select
    subsession_key,
    case
        when not is_usable then 'unused'
        when origin != 'log' then 'test'
        else split
    end as split
from assigned

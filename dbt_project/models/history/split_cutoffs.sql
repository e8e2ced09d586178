-- Where validation and test begin. A run keeps its own copy of this row.
{{ cutoffs(ref('int_cases'), 'clicked_at') }}

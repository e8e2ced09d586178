sessrec init . clicks.csv
dbt run
sessrec train
sessrec predict clicks.csv -o next.csv

name: dbt_standin

# Airflow, which runs the manual's DAG. Its libraries need a later Python than dbt's.
name: spile-airflow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - apache-airflow=3.1
  - sqlalchemy=2.0  # Airflow does not start with 2.1.

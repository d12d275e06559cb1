# dbt, which reads the sources that spile writes. It is built for an earlier Python than the rest.
name: spile-dbt
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10
  - dbt-core=1.11

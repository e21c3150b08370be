# What runs the JDBC driver. `./dev test` creates it in .env/java if the machine has no JDK and Maven.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=21.0.10
  - maven=3.9.16

# The versions that `./dev test` installs in .env/emulators.
azurite=3.37.0
fake_gcs_server=v1.56.1

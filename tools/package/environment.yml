# What builds Parley on any Linux; docs/install.md has the commands.
name: parley
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - gxx=14
  - cmake>=3.25
  - ninja
  # The generator and the runtime must be of one version.
  - antlr=4.13.1
  - antlr-cpp-runtime=4.13.1
  - libboost-devel=1.91
  - fmt=12.1
  - spdlog=1.17
  - cli11=2.7
  - libsqlite
  - pcre2
  - openssl=3
  - zlib
  - libjemalloc
  # The tests are written for Catch2's second version.
  - catch2=2.13
  # For npm: conda-forge has no Chart.js.
  - nodejs

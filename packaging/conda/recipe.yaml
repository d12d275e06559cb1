# Builds the last commit of this checkout, or of the repository at SPILE_GIT_URL.
context:
  version: 0.2.0

package:
  name: spile
  version: ${{ version }}

source:
  git: ${{ env.get("SPILE_GIT_URL", default="../..") }}

build:
  script:
    - export SPILE_CACHE="$SRC_DIR/cache"
    - >-
      cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release
      -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DBUILD_TESTING=OFF
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build --strip

# The versions are those of environment.yml.
requirements:
  build:
    - ${{ compiler("cxx") }} # For its standard library.
    - clang-22
    - ${{ stdlib("c") }}
    - cmake 4.4.*
    - ninja 1.13.*
    - nodejs 26.*
  host:
    - libarrow 25.*
    - libparquet 25.*
    - simdjson 4.6.*
    - pugixml 1.15.*
    - nlohmann_json 3.12.*
    - croaring 4.*
    - libduckdb 1.5.1.*
    - libadbc-driver-manager 1.10.*
    - libcurl 8.*
    - openssl 3.*
    - zlib 1.*
    - libdeflate 1.*
    - cpp-httplib 0.43.*
    - cli11 2.7.*
    - yaml-cpp 0.8.*
    - libpq 18.*
    - minizip 4.*
    - libiconv 1.*
    - aws-sdk-cpp 1.11.*
    - azure-core-cpp
    - azure-storage-common-cpp
    - azure-storage-blobs-cpp 12.*
    - azure-identity-cpp 1.*
  run:
    - tzdata
  ignore_run_exports:
    from_package: [cli11, cpp-httplib, nlohmann_json]

tests:
  - script:
      - test "$(spile --version)" = "spile ${{ version }}"
      - spile demo

about:
  summary: Copies data out of SAP into a lakehouse, keeps it current and answers SQL on it
  license: Apache-2.0
  license_file: LICENSE

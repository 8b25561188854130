"""The benchmarks. As a namespace package, this would be hidden by a library that installs a `benchmarks` of its own."""

// Package bench runs Spindle beside its peers, on the same inputs, and checks
// every output. Run it with `make bench`; docs/performance.md has the method.
//
// The benchmark needs Linux and carries the build tag hadoop. The inputs, the
// checks and the report need neither, and are tested with everything else.
package bench

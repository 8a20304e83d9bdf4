// Package version names the build.
package version

import "cmp"

// The Makefile sets it, from git or from a source archive's VERSION file.
var stamped string

// String returns the version, or "dev" for a plain go build.
func String() string {
	return cmp.Or(stamped, "dev")
}

// Package javatests drives the built library from Java. Run it with make test-java.
//
// The directory api holds the source of goagent.jar, and example a Maven project that uses it. The
// programs in scenarios and jfr check their own results, and whitebox gives them HotSpot's test hooks.
package javatests

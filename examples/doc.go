// Package examples tests the agents in its folders, and the one in docs/first-agent.md, on a real JVM.
package examples

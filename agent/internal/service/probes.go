package service

import (
	"slices"

	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/agent/internal/probe/gc"
)

// Probes lists the shipped probes, in the order in which they start and are polled.
var Probes = slices.Concat(jvmProbes, jitProbes, []*probe.Probe{gc.Probe}, profileProbes, nativesProbes, []*probe.Probe{GoRuntime})

package service

import (
	"slices"

	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/agent/internal/probe/deadlocks"
	"github.com/goagent/goagent/agent/internal/probe/gc"
	"github.com/goagent/goagent/agent/internal/probe/locks"
	"github.com/goagent/goagent/agent/internal/probe/waits"
)

// Probes lists the shipped probes, in the order in which they start and are polled.
var Probes = slices.Concat(jvmProbes, jitProbes, []*probe.Probe{gc.Probe, locks.Probe, locks.JUCProbe, locks.HoldersProbe, locks.PinningProbe, deadlocks.Probe, waits.Probe}, profileProbes, nativesProbes, []*probe.Probe{GoRuntime})

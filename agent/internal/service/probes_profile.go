package service

import (
	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/agent/internal/probe/allocs"
	"github.com/goagent/goagent/agent/internal/probe/cpu"
	"github.com/goagent/goagent/agent/internal/probe/threaddump"
)

var profileProbes = []*probe.Probe{cpu.Probe, allocs.Probe, threaddump.Probe}

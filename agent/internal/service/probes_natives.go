package service

import (
	"github.com/goagent/goagent/agent/internal/natives"
	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/agent/internal/probe/breakpoint"
)

var nativesProbes = []*probe.Probe{breakpoint.Probe, natives.Probe}

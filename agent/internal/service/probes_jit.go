package service

import (
	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/agent/internal/probe/compiler"
	"github.com/goagent/goagent/agent/internal/probe/jit"
	"github.com/goagent/goagent/agent/internal/probe/perf"
)

var jitProbes = []*probe.Probe{jit.Probe, compiler.Probe, perf.MapProbe, perf.DumpProbe}

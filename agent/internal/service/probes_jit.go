package service

import (
	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/agent/internal/probe/jit"
)

var jitProbes = []*probe.Probe{jit.Probe}

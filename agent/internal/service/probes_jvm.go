package service

import (
	"github.com/goagent/goagent/agent/internal/probe"
	"github.com/goagent/goagent/agent/internal/probe/buffers"
	"github.com/goagent/goagent/agent/internal/probe/memory"
	"github.com/goagent/goagent/agent/internal/probe/nativememory"
	"github.com/goagent/goagent/agent/internal/probe/process"
	"github.com/goagent/goagent/agent/internal/probe/runtime"
	"github.com/goagent/goagent/agent/internal/probe/safepoints"
	"github.com/goagent/goagent/agent/internal/probe/stall"
	"github.com/goagent/goagent/agent/internal/probe/threads"
)

var jvmProbes = []*probe.Probe{
	stall.Probe, safepoints.Probe, process.Probe, memory.Probe, buffers.Probe, nativememory.Probe, threads.Probe, runtime.Probe,
}

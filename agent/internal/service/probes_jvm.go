package service

import "github.com/goagent/goagent/agent/internal/probe"

var jvmProbes = []*probe.Probe{}

package service

import "github.com/goagent/goagent/agent/internal/probe"

var jitProbes = []*probe.Probe{}

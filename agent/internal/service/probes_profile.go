package service

import "github.com/goagent/goagent/agent/internal/probe"

var profileProbes = []*probe.Probe{}

package service

import "github.com/goagent/goagent/agent/internal/probe"

var nativesProbes = []*probe.Probe{}

// Libgoagent is the agent's library. Build it with make.
package main

import (
	"github.com/goagent/goagent/agent"
	"github.com/goagent/goagent/agent/internal/service"
)

func init() {
	agent.Register((&service.Service{Probes: service.Probes}).Load)
}

func main() {}

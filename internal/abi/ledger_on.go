//go:build ledger

package abi

import (
	"fmt"
	"os"
	"sync"
)

type ledgerEntry struct {
	table string
	slot  int
}

var ledger struct {
	sync.Mutex
	noted map[ledgerEntry]bool
}

// note records that a function succeeded, or that an event reached Go, in the file that GOAGENT_LEDGER
// names. It writes at once, because some calls end the process.
func note(table string, slot int) {
	ledger.Lock()
	defer ledger.Unlock()
	if ledger.noted[ledgerEntry{table, slot}] {
		return
	}
	if ledger.noted == nil {
		ledger.noted = map[ledgerEntry]bool{}
	}
	ledger.noted[ledgerEntry{table, slot}] = true
	file, err := os.OpenFile(os.Getenv("GOAGENT_LEDGER"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err == nil {
		_, err = fmt.Fprintln(file, table, slot)
		_ = file.Close()
	}
	if err != nil {
		panic(fmt.Errorf("GOAGENT_LEDGER: %w", err))
	}
}

// Command ledger runs the tests of the bindings, and fails unless they made a successful call to every
// function, and received every event, that the JDK at JAVA_HOME or on PATH has. JDK 25 has them all.
// Its arguments are passed to go test.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/goagent/goagent/internal/abi/facts"
)

func main() {
	log.SetFlags(0)
	ledger, err := record(os.Args[1:])
	if err == nil {
		err = audit(os.Stdout, ledger)
	}
	if err != nil {
		log.Fatal("ledger: ", err)
	}
}

// record returns the lines that package abi writes when it is built with the ledger tag.
func record(flags []string) (string, error) {
	file, err := os.CreateTemp("", "ledger")
	if err != nil {
		return "", err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	const module = "github.com/goagent/goagent/"
	test := exec.Command("go", slices.Concat([]string{"test", "-tags=ledger", "-count=1", module + "jni", module + "jvmti"}, flags)...)
	test.Env, test.Stdout, test.Stderr = append(os.Environ(), "GOAGENT_LEDGER="+file.Name()), os.Stdout, os.Stderr
	if err := test.Run(); err != nil {
		return "", fmt.Errorf("go test: %w", err)
	}
	ledger, err := io.ReadAll(file)
	return string(ledger), err
}

func audit(report io.Writer, ledger string) error {
	var release int
	_, rest, _ := strings.Cut(ledger, "jdk ")
	if _, err := fmt.Sscan(rest, &release); err != nil {
		return fmt.Errorf("no test started a JVM: %w", err)
	}
	lines := strings.Split(ledger, "\n")
	var missing []string
	for _, table := range []facts.Table{facts.Invoke, facts.JNI, facts.JVMTI, facts.Events} {
		all, called := table.Functions(), 0
		for _, f := range all {
			if slices.Contains(lines, fmt.Sprint(table, " ", f.Slot)) {
				called++
			} else if f.Since <= release {
				missing = append(missing, f.Name)
			}
		}
		if _, err := fmt.Fprintf(report, "JDK %d, %s: %d of %d\n", release, table, called, len(all)); err != nil {
			return err
		}
	}
	if missing != nil {
		return fmt.Errorf("no test reached %s", strings.Join(missing, ", "))
	}
	return nil
}

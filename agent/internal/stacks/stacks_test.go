package stacks

import (
	"strconv"
	"strings"
	"testing"

	"github.com/goagent/goagent/exporter/snapshot"
)

func TestNameOfSignature(t *testing.T) {
	for signature, want := range map[string]string{
		"Lcom/example/Outer$Inner;": "com.example.Outer$Inner",
		"LL;":                       "L",
		"[[B":                       "byte[][]",
		"[Ljava/lang/String;":       "java.lang.String[]",
		"La/B$$Lambda.0x00007f01;":  "a.B$$Lambda",
		"La/B$$Lambda$1/791452441;": "a.B$$Lambda$1",

		"L" + strings.Repeat("é", 1000) + ";": strings.Repeat("é", maxNameLength/2) + "…",
	} {
		if got := NameOfSignature(signature); got != want {
			t.Errorf("%.40s gave %q, not %q", signature, got, want)
		}
	}
}

func TestAFullTableKeepsTotalsAndTheLargest(t *testing.T) {
	table := NewTable(16)
	for i := range 1000 {
		amount := int64(1)
		if i == 500 {
			amount = 5000
		}
		table.Add(Intern([]snapshot.Frame{{Function: strconv.Itoa(i)}}), 1, amount)
	}
	totals := map[string]int64{}
	samples := table.Samples()
	for _, sample := range samples {
		totals["count"] += sample.Values[0]
		totals["amount"] += sample.Values[1]
		totals[sample.Stack[0].Function] += sample.Values[1]
	}
	if len(samples) > 17 || totals["count"] != 1000 || totals["amount"] != 5999 || totals["500"] != 5000 {
		t.Errorf("got %d samples: %v", len(samples), totals)
	}
}

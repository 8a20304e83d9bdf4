package classfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goagent/goagent/internal/jvmtest"
)

var hooks = []Hook{
	{Method: "branchy", Descriptor: "(Ljava/lang/String;I)V", Callee: "before", Arguments: 1},
	{Method: "branchy", Descriptor: "(Ljava/lang/String;I)V", Callee: "after", Arguments: 1, AtEnd: true},
}

func compileSubject(t *testing.T) (classes string, subject []byte) {
	classes = jvmtest.Default(t).Compile(t, "agent/internal/classfile/testdata")
	subject, err := os.ReadFile(filepath.Join(classes, "Subject.class"))
	jvmtest.Must(t, err)
	return classes, subject
}

func TestAPatchedClassVerifiesAndRuns(t *testing.T) {
	classes, subject := compileSubject(t)
	patched, err := AddHooks(subject, "Recorder", hooks)
	jvmtest.Must(t, err)
	directory := t.TempDir()
	jvmtest.Must(t, os.WriteFile(filepath.Join(directory, "Subject.class"), patched, 0o644))
	jvm := jvmtest.Default(t).Start(t, jvmtest.Run{NoAgent: true, Classpath: directory + ":" + classes, Main: []string{"Subject"}})
	jvm.Succeed()
	if got, want := jvm.Stdout(), "<a one a> <b line 9 b> "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadClassesAreRefused(t *testing.T) {
	_, subject := compileSubject(t)
	if _, err := AddHooks(subject, "Recorder", []Hook{{Method: "absent", Descriptor: "()V"}}); err == nil || !strings.Contains(err.Error(), "no such method") {
		t.Errorf("a missing method gave %v", err)
	}
	for length := range len(subject) / 2 {
		if _, err := AddHooks(subject[:length], "Recorder", hooks); err == nil {
			t.Fatalf("a class cut to %d bytes was accepted", length)
		}
	}
}

package settle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
)

// note adds a line to the trace. The line is made only in a step that is new, not in those that are run again.
func note(line func() string) {
	r := running.Load()
	if r == nil {
		return
	}
	var wanted bool
	r.locked(func() { wanted = r.logging })
	if wanted {
		text := line()
		r.locked(func() { r.log = append(r.log, text) })
	}
}

// A logSink puts the operator's errors and its messages of level 0 into traces.
type logSink struct{ values []any }

func (logSink) Init(logr.RuntimeInfo)          {}
func (logSink) Enabled(level int) bool         { return level == 0 }
func (s logSink) WithName(string) logr.LogSink { return s }

func (s logSink) WithValues(values ...any) logr.LogSink {
	return logSink{slices.Concat(s.values, values)}
}

func (s logSink) Info(_ int, message string, values ...any) {
	note(func() string { return s.format(message, values) })
}

func (s logSink) Error(err error, message string, values ...any) {
	note(func() string { return s.format(fmt.Sprintf("%s: %v", message, err), values) })
}

func (s logSink) format(message string, values []any) string {
	words := []string{message}
	for pair := range slices.Chunk(slices.Concat(s.values, values), 2) {
		words = append(words, fmt.Sprintf("%v=%.200s", pair[0], fmt.Sprint(pair[1:]...)))
	}
	return strings.Join(words, " ")
}

// Events go into traces, and stay out of the state.
type coreRecorder struct{}

func (r coreRecorder) Event(object runtime.Object, severity, reason, message string) {
	r.Eventf(object, severity, reason, "%s", message)
}

func (coreRecorder) Eventf(_ runtime.Object, severity, reason, format string, arguments ...any) {
	note(func() string {
		return fmt.Sprintf("event %s %s: %s", severity, reason, fmt.Sprintf(format, arguments...))
	})
}

func (r coreRecorder) AnnotatedEventf(object runtime.Object, _ map[string]string, severity, reason, format string, arguments ...any) {
	r.Eventf(object, severity, reason, format, arguments...)
}

type eventsRecorder struct{}

func (eventsRecorder) Eventf(object, _ runtime.Object, severity, reason, _, format string, arguments ...any) {
	coreRecorder{}.Eventf(object, severity, reason, format, arguments...)
}

package settle

import (
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// plumbing holds the beginnings of the names of functions that lie between an operator and its calls.
var plumbing = []string{"settle.", "runtime.", "net/http.", "sigs.k8s.io/controller-runtime/", "k8s.io/client-go/",
	"k8s.io/apimachinery/"}

func callers() []uintptr {
	addresses := make([]uintptr, 64)
	return addresses[:runtime.Callers(2, addresses)]
}

func operatorFrames(addresses []uintptr) iter.Seq[runtime.Frame] {
	return func(yield func(runtime.Frame) bool) {
		frames := runtime.CallersFrames(addresses)
		for more := len(addresses) > 0; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			isPlumbing := slices.ContainsFunc(plumbing, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) })
			if !isPlumbing && !yield(frame) {
				return
			}
		}
	}
}

func placeOf(addresses []uintptr) (string, int) {
	for frame := range operatorFrames(addresses) {
		return frame.File, frame.Line
	}
	return "", 0
}

// stackText holds no addresses, so it is the same in every run.
func stackText(addresses []uintptr) string {
	var lines []string
	for frame := range operatorFrames(addresses) {
		lines = append(lines, fmt.Sprintf("  %s\n    %s:%d", frame.Function, frame.File, frame.Line))
	}
	return strings.Join(lines, "\n")
}

func onTaskGoroutine(addresses []uintptr) bool {
	return slices.ContainsFunc(addresses[max(len(addresses)-3, 0):], func(address uintptr) bool {
		return runtime.FuncForPC(address-1).Name() == "settle.(*run).perform"
	})
}

// goroutineNumber grows in the order in which goroutines were started, as long as there is one thread.
func goroutineNumber() int {
	number, _ := strconv.Atoi(strings.Fields(ownHeading())[1])
	return number
}

// ownHeading is like "goroutine 7 [running, synctest bubble 2]:".
func ownHeading() string {
	buffer := make([]byte, 100)
	heading, _, _ := strings.Cut(string(buffer[:runtime.Stack(buffer, false)]), "\n")
	return heading
}

// stacks gives those of the goroutines in bubbles, other than the drivers, whose heading passes the test.
func stacks(test func(heading string) bool) string {
	buffer := make([]byte, 64<<20)
	var chosen []string
	for stack := range strings.SplitSeq(string(buffer[:runtime.Stack(buffer, true)]), "\n\n") {
		heading, _, _ := strings.Cut(stack, "\n")
		if strings.Contains(heading, "synctest bubble") && test(heading) && !strings.Contains(stack, "testing.") &&
			!strings.Contains(stack, "testing/synctest.") {
			chosen = append(chosen, stack)
		}
	}
	return strings.Join(chosen, "\n\n")
}

func busyStacks() string {
	return stacks(func(heading string) bool { return !strings.Contains(heading, "(durable)") })
}

func waitsForLock() bool {
	return stacks(func(heading string) bool {
		return !strings.Contains(heading, "(durable)") && !strings.Contains(heading, "[runnable")
	}) != ""
}

func ownBubbleStacks() string {
	_, bubble, _ := strings.Cut(ownHeading(), "synctest bubble")
	return stacks(func(heading string) bool { return strings.HasSuffix(heading, "synctest bubble"+bubble) })
}

// Package settle checks a controller-runtime operator from go test.
//
// The settle program searches the orders of API calls, crashes, API errors and stale caches that a scenario allows.
// This package runs the operator's own code for it:
//
//	func TestSettle(t *testing.T) {
//		settle.Test(t, "testdata/settle", settle.Operator{
//			Name:    "widget",
//			Options: ctrl.Options{Scheme: scheme},
//			Setup: func(mgr ctrl.Manager) error {
//				return (&WidgetReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)
//			},
//		})
//	}
//
// docs/go.md is the manual.
package settle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Operator is what a scenario names with `go: NAME`.
type Operator struct {
	Name string
	// Options are those that main() gives the manager. Scheme, Cache, Client and Controller count; servers and leader
	// election stay off.
	Options manager.Options
	// Setup adds the controllers and webhooks, as main() does. It runs once for each scenario.
	Setup func(manager.Manager) error

	// Config is the folder with crd/ and webhook/manifests.yaml. The default is the nearest config/ in or above the
	// test's folder, within its module.
	Config string
	// Ignore names what cannot be modelled and, you promise, does not matter: a field of a reconciler that changes, a
	// runnable or a source. The error about each gives its name.
	Ignore []string
	// AllowInconclusive skips a scenario whose search ends at a limit, instead of failing it.
	AllowInconclusive bool
	// Patience is how long the operator may compute between two calls before that counts as a hang. The default is
	// 30 seconds. Sleeps take no time.
	Patience time.Duration
}

// The exit codes of the settle program.
const (
	exitGood         = 0
	exitViolated     = 1
	exitInconclusive = 3
)

// Test checks each scenario at path, a file or a folder, and each of its variants, as a subtest.
//
// It replaces the process's sources of randomness while it runs, so t must not be parallel.
//
// $SETTLE_BIN is the settle program, if that is not on the PATH. $SETTLE_ARGS holds further options for it.
// With $SETTLE_REPLAY, Test replays that trace file instead.
func Test(t *testing.T, path string, operators ...Operator) {
	t.Helper()
	if err := validate(operators); err != nil {
		t.Fatalf("settle: %v", err)
	}
	if trace := os.Getenv("SETTLE_REPLAY"); trace != "" {
		replay(t, trace, operators)
		return
	}
	jobs, err := listJobs(path)
	if err != nil {
		t.Fatalf("settle: %v", err)
	}
	for _, job := range jobs {
		t.Run(job.name(path), func(t *testing.T) { check(t, job, operators) })
	}
}

func validate(operators []Operator) error {
	if len(operators) == 0 {
		return errors.New("Test needs an Operator")
	}
	names := map[string]bool{}
	for _, operator := range operators {
		if operator.Name == "" || operator.Setup == nil {
			return errors.New("an Operator needs a Name and a Setup")
		}
		if names[operator.Name] {
			return fmt.Errorf("two operators are named %q", operator.Name)
		}
		names[operator.Name] = true
	}
	return nil
}

// A job is one variant of one scenario.
type job struct {
	File    string `json:"file"`
	Variant string `json:"variant"`
}

func (j job) name(root string) string {
	name, err := filepath.Rel(root, j.File)
	if err != nil || name == "." {
		name = filepath.Base(j.File)
	}
	return strings.TrimSuffix(filepath.ToSlash(name), filepath.Ext(name)) + "/" + cmp.Or(j.Variant, "base")
}

func program(arguments ...string) (*exec.Cmd, error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("SETTLE_BIN"), "settle"))
	if err != nil {
		return nil, fmt.Errorf("put the settle program on the PATH, or its full path in $SETTLE_BIN: %w", err)
	}
	return exec.Command(path, arguments...), nil
}

func listJobs(path string) ([]job, error) {
	command, err := program("test", "--list", "--", path)
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	command.Stderr = &complaint
	listing, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s (%w)", strings.TrimPrefix(strings.TrimSpace(complaint.String()), "settle: "), err)
	}
	var jobs []job
	return jobs, json.Unmarshal(listing, &jobs)
}

func check(t *testing.T, job job, operators []Operator) {
	arguments := append([]string{"test", "--variant", job.Variant}, strings.Fields(os.Getenv("SETTLE_ARGS"))...)
	exit, output := newSession(t, operators, false).converse(arguments, job.File)
	fmt.Fprint(t.Output(), output)
	switch {
	case exit == exitGood:
	case exit == exitInconclusive && allowInconclusive(operators):
		t.SkipNow()
	case exit == exitViolated:
		fmt.Fprintln(t.Output(), "SETTLE_ARGS='--trace-dir DIR' saves the counterexample, and SETTLE_REPLAY=FILE replays it.")
		t.Fail()
	default:
		t.Fail()
	}
}

func allowInconclusive(operators []Operator) bool {
	for _, operator := range operators {
		if !operator.AllowInconclusive {
			return false
		}
	}
	return true
}

// replay passes once the violation is gone.
func replay(t *testing.T, trace string, operators []Operator) {
	arguments := append([]string{"replay"}, strings.Fields(os.Getenv("SETTLE_ARGS"))...)
	exit, output := newSession(t, operators, true).converse(arguments, trace)
	fmt.Fprint(t.Output(), output)
	if exit != exitGood {
		t.Fail()
	}
}

// BeginReplay is a place for a breakpoint. A replay first probes the operator, which runs each reconcile many times.
// Then it calls this function, and runs each reconcile of the trace once more, in the trace's order.
//
//go:noinline
func BeginReplay() {}

// configFolder is empty if there is none.
func (o Operator) configFolder() (string, error) {
	if o.Config != "" {
		_, err := os.Stat(o.Config)
		return o.Config, err
	}
	folder, err := os.Getwd()
	for err == nil {
		config := filepath.Join(folder, "config")
		if exists(filepath.Join(config, "crd")) || exists(filepath.Join(config, "webhook")) {
			return config, nil
		}
		if exists(filepath.Join(folder, "go.mod")) || folder == filepath.Dir(folder) {
			break
		}
		folder = filepath.Dir(folder)
	}
	return "", err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

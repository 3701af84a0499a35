package settle_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"settle"
)

// An example is a small operator whose resource is the ConfigMap `a`, and what go test should say of it.
type example struct {
	name string
	// One of these two. A reconcile is set up to watch ConfigMaps and the Secrets that they own.
	reconcile func(s subject) (ctrl.Result, error)
	setup     func(mgr ctrl.Manager) error
	operator  settle.Operator
	// scenario follows the list of objects, and so may add to it.
	scenario string
	// says holds regular expressions for the output.
	says  []string
	fails bool
}

var examples = slices.Concat(clockExamples, chanceExamples, faultyExamples, managerExamples, cacheExamples)

const (
	opening  = "controllers: [{go: example}]\nobjects:\n  - {kind: ConfigMap, metadata: {name: a}, data: {size: '1'}}\n"
	holds    = `: holds \(`
	expected = `, as expected`
)

// A subject is the ConfigMap being reconciled, with all that it takes to do so.
type subject struct {
	client.Client
	*corev1.ConfigMap
	ctx context.Context
	mgr ctrl.Manager
}

func (s subject) secret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}}
}

// ensure keeps an owned Secret as change leaves it.
func (s subject) ensure(name string, change func(data map[string][]byte)) (ctrl.Result, error) {
	secret := s.secret(name)
	_, err := controllerutil.CreateOrUpdate(s.ctx, s.Client, secret, func() error {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		change(secret.Data)
		return ctrl.SetControllerReference(s.ConfigMap, secret, s.Scheme())
	})
	return ctrl.Result{}, err
}

func (s subject) set(key, value string) (ctrl.Result, error) {
	s.Data[key] = value
	return ctrl.Result{}, s.Update(s.ctx, s.ConfigMap)
}

func reconciler(mgr ctrl.Manager, body func(subject) (ctrl.Result, error)) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		s := subject{mgr.GetClient(), &corev1.ConfigMap{}, ctx, mgr}
		if err := s.Get(ctx, request.NamespacedName, s.ConfigMap); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		return body(s)
	}
}

func watching(mgr ctrl.Manager) *ctrl.Builder {
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{})
}

func exampleNamed(name string) example {
	return examples[slices.IndexFunc(examples, func(e example) bool { return e.name == name })]
}

// TestAsUser is the test that a user would write. The others run it in a process of its own, since it may fail or die.
func TestAsUser(t *testing.T) {
	name := os.Getenv("EXAMPLE")
	if name == "" {
		t.Skip("the other tests run this one")
	}
	e := exampleNamed(name)
	e.operator.Name, e.operator.Setup = "example", e.setup
	if e.setup == nil {
		e.operator.Setup = func(mgr ctrl.Manager) error { return watching(mgr).Complete(reconciler(mgr, e.reconcile)) }
	}
	settle.Test(t, os.Getenv("SCENARIO"), e.operator)
}

func (e example) run(t *testing.T, folder string, environment ...string) string {
	t.Helper()
	file := filepath.Join(folder, "scenario.yaml")
	if err := os.WriteFile(file, []byte(opening+strings.TrimPrefix(e.scenario, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(os.Args[0], "-test.run=^TestAsUser$", "-test.v", "-test.timeout=3m")
	command.Env = slices.Concat(os.Environ(), []string{"EXAMPLE=" + e.name, "SCENARIO=" + file}, environment)
	output, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	if failed := err != nil; failed != e.fails {
		t.Errorf("the test's failing is %v, but should be %v", failed, e.fails)
	}
	for _, pattern := range e.says {
		if !regexp.MustCompile(pattern).MatchString(strings.Join(strings.Fields(string(output)), " ")) {
			t.Errorf("the output lacks %s", pattern)
		}
	}
	if t.Failed() {
		t.Logf("%s", output)
	}
	return string(output)
}

func TestExamples(t *testing.T) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) { e.run(t, t.TempDir()) })
	}
}

func TestReplay(t *testing.T) {
	for name, property := range map[string]string{"a crash between two writes": "both", "a map orders the calls": "x-first",
		"a password is made on every pass": "settles", "a deadline without a requeue": "no-lost-wakeup"} {
		t.Run(name, func(t *testing.T) {
			e, folder := exampleNamed(name), t.TempDir()
			e.run(t, folder, "SETTLE_ARGS=--trace-dir "+folder)
			var trace string
			_ = filepath.WalkDir(folder, func(path string, entry os.DirEntry, _ error) error {
				if entry.Name() == property+".json" {
					trace = path
				}
				return nil
			})
			e.fails, e.says = true, []string{fmt.Sprintf("REPRODUCED .* %s is still violated", property)}
			e.run(t, folder, "SETTLE_REPLAY="+trace)
		})
	}
}

func TestWithoutTheProgram(t *testing.T) {
	e := examples[0]
	e.fails, e.says = true, []string{`put the settle program on the PATH, or its full path in \$SETTLE_BIN`}
	e.run(t, t.TempDir(), "SETTLE_BIN="+filepath.Join(t.TempDir(), "missing"))
}

func TestLimit(t *testing.T) {
	e := exampleNamed("a password is made once")
	e.fails, e.says = true, []string{"inconclusive: The search reached its limit of 3 states"}
	e.run(t, t.TempDir(), "SETTLE_ARGS=--max-states 3")
}

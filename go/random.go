package settle

import (
	"math/rand"
	"testing"
	"testing/cryptotest"

	kuberand "k8s.io/apimachinery/pkg/util/rand"
)

// A generator is a global source of math/rand's kind. Seeding one takes as long as a typical step, and few steps draw
// from it. So a step gets its seed only if it is the first on its occasion, or if one has drawn on that occasion. Any
// other step that is caught drawing is void, and its run starts again.
type generator struct {
	seed func(int64)
	draw func() int
	// shadow gives the same numbers, as long as nobody else draws.
	shadow *rand.Rand
	// drawsAt has an entry for each occasion that has come up.
	drawsAt map[occasion]bool
}

// An occasion tells steps apart by what they answer.
type occasion struct {
	verb, kind string
	code       int
}

type generators struct {
	all []*generator
	// always is for replays, in which a reconcile must run only once.
	always bool
}

func newGenerators(always bool) generators {
	watched := func(seed func(int64), draw func() int) *generator {
		return &generator{seed: seed, draw: draw, shadow: rand.New(rand.NewSource(0)), drawsAt: map[occasion]bool{}}
	}
	//nolint:staticcheck // Nothing but rand.Seed reaches the generator that operators use.
	return generators{[]*generator{watched(rand.Seed, rand.Int), watched(kuberand.Seed, kuberand.Int)}, always}
}

func (g *generator) untouched() bool { return g.draw() == g.shadow.Int() }

func (gs generators) beforeStep(t *testing.T, at occasion, seed uint64) {
	cryptotest.SetGlobalRandom(t, seed)
	for _, g := range gs.all {
		if draws, seen := g.drawsAt[at]; gs.always || draws {
			g.seed(int64(seed))
		} else if !seen || !g.untouched() {
			g.seed(int64(seed))
			g.shadow.Seed(int64(seed))
		}
	}
}

// afterStep says whether the step is void.
func (gs generators) afterStep(at occasion) (void bool) {
	for _, g := range gs.all {
		if draws, seen := g.drawsAt[at]; !gs.always && !draws {
			g.drawsAt[at] = !g.untouched()
			void = void || (seen && g.drawsAt[at])
		}
	}
	return void
}

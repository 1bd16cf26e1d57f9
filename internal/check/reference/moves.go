package reference

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// The steps of a Measurement. Each calls the function on other inputs or in float32, and notes how far the results move.

// moved returns the inputs with each element changed by a random share, between half of amplitude and all of it,
// up or down. The opposite amplitude gives the opposite changes.
func (m *Measurement) moved(seed uint64, amplitude float64) [][]float64 {
	inputs := make([][]float64, len(m.inputs))
	for k, values := range m.inputs {
		random := rand.NewPCG(seed, uint64(k))
		inputs[k] = make([]float64, len(values))
		for i, x := range values {
			share := float64(int64(random.Uint64())) * 0x1p-64
			inputs[k][i] = x * (1 + float64(amplitude*(share+math.Copysign(0.5, share))))
		}
	}
	return inputs
}

// measureSpread moves the inputs by what a kernel's roundings amount to. It goes both ways, so that an element near a
// discontinuity crosses it.
func (m *Measurement) measureSpread(round uint64) error {
	for _, sign := range []float64{1, -1} {
		inputs := m.moved(round, sign*m.model.amplitude())
		if sign < 0 && m.model.flushes() {
			flush(inputs, m.inputs)
		}
		outputs, err := m.values(fixtures.Float64, inputs)
		if err != nil {
			return err
		}
		for k, r := range m.results {
			for i, value := range r.value {
				r.spread[i] = max(r.spread[i], distance(value, outputs[k][i]))
			}
		}
	}
	return nil
}

// flush makes zeros of the inputs that were subnormal in float32, as fast math does.
func flush(inputs, originals [][]float64) {
	for k, values := range originals {
		for i, x := range values {
			if math.Abs(x) < floats.Single.MinNormal {
				inputs[k][i] = math.Copysign(0, x)
			}
		}
	}
}

// measureOwnNoise compares float32 with float64 on the kernel's inputs. Where only float32 overflows, so may a kernel.
func (m *Measurement) measureOwnNoise() error {
	if !m.model.flushes() {
		return nil // float32 cannot hold the inputs.
	}
	single, err := m.values(fixtures.Float32, m.inputs)
	if err != nil {
		return err
	}
	for k, r := range m.results {
		for i, value := range r.value {
			r.noise[i] = distance(value, single[k][i])
		}
	}
	return nil
}

// measureNearbyNoise compares them on inputs that are near enough to be alike, and far enough to round differently.
// So an element whose roundings happened to cancel shows what they usually cost.
func (m *Measurement) measureNearbyNoise(round uint64) error {
	// The far one gets out of a flat tail. The others keep the differences within a row that lies far from zero.
	nearby := [...]float64{0x1p-6, 0x1p-13, 0x1p-19}[round%3]
	inputs := m.moved(rounds+round, nearby)
	for _, values := range inputs {
		for i, x := range values {
			values[i] = fixtures.Float32.Round(x)
		}
	}
	exact, err := m.values(fixtures.Float64, inputs)
	if err != nil {
		return err
	}
	single, err := m.values(fixtures.Float32, inputs)
	if err != nil {
		return err
	}
	for k, r := range m.results {
		for i := range r.noise {
			if d := distance(exact[k][i], single[k][i]); d > r.noise[i] && r.DType.IsFloat() {
				r.noise[i] = d
			}
		}
	}
	return nil
}

// shareNoise serves the roundings that no input affects, as in the angles of rope. They are the same in every call, and
// may cancel by chance. So where elements have more noise than a few roundings, others get it too.
func (m *Measurement) shareNoise() error {
	for _, r := range m.results {
		if r.DType.IsFloat() {
			own := slices.Clone(r.noise)
			r.shareWithAll(m.model.amplitude())
			r.shareWithNeighbours(own)
		}
	}
	return nil
}

// usualNoise is what a few roundings of an element come to, as a share of it.
const usualNoise = 2 * singleRounding

// shareWithAll gives each element the unusual noise, for its size, that one in 32 has.
func (r *result) shareWithAll(amplitude float64) {
	const margin, greatest = 4, 0x1p-13
	// The size of an element that cancels is that of its terms.
	size := func(i int) float64 { return r.spread[i]/amplitude + math.Abs(r.value[i]) }
	var shares []float64
	for i, noise := range r.noise {
		if share := noise / size(i); share <= math.MaxFloat64 {
			shares = append(shares, share)
		}
	}
	slices.Sort(shares)
	if len(shares) == 0 {
		return
	}
	share := min(margin*(shares[len(shares)*31/32]-usualNoise), greatest)
	for i := range r.noise {
		if shared := share * size(i); shared > r.noise[i] {
			r.noise[i] = shared
		}
	}
}

func (r *result) shareWithNeighbours(own []float64) {
	const reach = 4
	for i := range own {
		for j := max(i-reach, 0); j < min(i+reach+1, len(own)); j++ {
			if own[j] > r.noise[i] && own[j] > 4*usualNoise*math.Abs(r.value[j]) {
				r.noise[i] = own[j]
			}
		}
	}
}

// countTerms estimates the length of the longest sum. If an element of an input reaches some share of an output, then
// each element of that output depends on the same share of the input.
func (m *Measurement) countTerms() error {
	most := m.mostTerms()
	// With indices or lengths, what an element reaches depends on the data.
	if slices.ContainsFunc(m.call.Inputs, func(in Input) bool { return !in.DType.IsFloat() }) {
		m.model.terms = most
		return nil
	}
	for k, values := range m.inputs {
		if len(values) == 0 {
			continue
		}
		inputs := slices.Clone(m.inputs)
		inputs[k] = slices.Clone(values)
		// The greatest value also gets through a maximum, a softmax or a relu.
		peak := 1.25*largest(values) + 1
		for _, i := range []int{0, len(values) / 2, len(values) - 1} {
			inputs[k][i] = peak
		}
		outputs, err := m.values(fixtures.Float64, inputs)
		if err != nil {
			return err
		}
		terms := 0.0
		for j, r := range m.results {
			changed := 0
			for i, value := range r.value {
				if distance(value, outputs[j][i]) != 0 {
					changed++
				}
			}
			terms = max(terms, float64(changed)*float64(len(values))/float64(max(len(r.value), 1)))
		}
		if terms == 0 {
			terms = most
		}
		m.model.terms = max(m.model.terms, min(terms, most))
	}
	return nil
}

// mostTerms is the length of a sum along any axis, or over all that an output has less than an input.
func (m *Measurement) mostTerms() float64 {
	most := 1
	for _, in := range m.call.Inputs {
		for _, length := range in.Shape {
			most = max(most, length)
		}
		for _, out := range m.call.Outputs {
			most = max(most, in.Len()/max(out.Shape.Len(), 1))
		}
	}
	return float64(most)
}

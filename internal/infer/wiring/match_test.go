package wiring_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	. "github.com/tfreconcile/tfreconcile/internal/infer/wiring"
)

// net builds a flow whose keys are the test's own names for its layers.
type net struct{ Flow }

func (n *net) op(op string, inputs ...Value) Value {
	return n.Add(Node{Op: op, Inputs: inputs})
}

func (n *net) input(name string) Value {
	return n.Add(Node{Op: Input, Name: name, Shape: checkpoint.Shape{-1, 4}})
}

func (n *net) weight(key string, shape ...int64) Value {
	return n.Add(Node{Op: Weight, Key: key, Shape: shape})
}

// chain adds layers, such as "a", "b:Tanh", "head:3" for another size, or "c:d2" for a dilation.
func (n *net) chain(x Value, layers string) Value {
	for layer := range strings.FieldsSeq(layers) {
		key, more, _ := strings.Cut(layer, ":")
		size, dilation := int64(4), 1.0
		isSize, _ := fmt.Sscanf(more, "%d", &size)
		isDilation, _ := fmt.Sscanf(more, "d%g", &dilation)
		x = n.Add(Node{Op: Conv, Inputs: []Value{x, n.weight(key, 4, size)}, Attrs: map[string]Attr{"dilations": {Numbers: []float64{dilation}}}})
		if more != "" && isSize+isDilation == 0 {
			x = n.op(more, x)
		}
	}
	return x
}

func reduce(t testing.TB, build func(*net)) *Graph {
	var n net
	build(&n)
	g, err := Reduce(t.Context(), &n.Flow)
	require.NoError(t, err)
	return g
}

func row(layers string) func(*net) {
	return func(n *net) { n.chain(n.input(""), layers) }
}

// fork joins branches that start at one layer, and ends in another.
func fork(join string, branches ...string) func(*net) {
	return func(n *net) {
		x := n.chain(n.input(""), "in:5")
		var ends []Value
		for _, branch := range branches {
			ends = append(ends, n.chain(x, branch))
		}
		n.chain(n.op(join, ends...), "out:3")
	}
}

// keyMap reads "a b=c" as a from a, and b from c.
func keyMap(text string) map[string]string {
	keys := map[string]string{}
	for word := range strings.FieldsSeq(text) {
		wanted, saved, differ := strings.Cut(word, "=")
		if keys[wanted] = wanted; differ {
			keys[wanted] = saved
		}
	}
	return keys
}

func TestMatch(t *testing.T) {
	towers := func(first, second string) func(*net) {
		return func(n *net) {
			ends := map[string]Value{"l": n.chain(n.input("left"), "l1 l2"), "r": n.chain(n.input("right"), "r1 r2")}
			n.chain(n.op(Concat, ends[first], ends[second]), "out:3")
		}
	}
	// vae draws a sample only in training.
	vae := func(training bool, hidden, mean, variance string) func(*net) {
		return func(n *net) {
			h := n.chain(n.input(""), hidden)
			z, spread := n.chain(h, mean), n.chain(h, variance+":Exp")
			if training {
				z = n.op(Add, z, spread)
			}
			n.chain(z, "g out:3")
		}
	}
	sums := func(a, b, c, d string) func(*net) {
		return func(n *net) {
			x := n.input("")
			x = n.op(Add, n.chain(x, a), n.chain(x, b))
			n.op(Add, n.chain(x, c), n.chain(x, d))
		}
	}
	neighbours := func(own, others string) func(*net) {
		return func(n *net) {
			x := n.input("")
			n.op(Add, n.chain(x, own), n.chain(n.op(MatMul, n.op(Const), x), others))
		}
	}
	crossAttention := func(first, second string) func(*net) {
		return func(n *net) {
			x, y := n.input("text"), n.input("image")
			n.op(Add, n.op("Attention", x, y, n.weight(first, 4, 4)), n.op("Attention", y, x, n.weight(second, 4, 4)))
		}
	}
	where := func(first, second string) func(*net) {
		return func(n *net) {
			x := n.input("")
			n.op("Select", n.op("Greater", x), n.chain(x, first), n.chain(x, second))
		}
	}
	maximum := func(first, second string) func(*net) {
		return func(n *net) {
			x := n.input("")
			a, b := n.chain(x, first), n.chain(x, second)
			n.op("Select", n.op("Greater", a, b), a, b)
		}
	}
	// policy meets the action with its mean in training, and with its spread in serving.
	policy := func(training bool, mean, spread string) func(*net) {
		return func(n *net) {
			x, y := n.input("state"), n.input("action")
			m, s := n.chain(x, mean), n.chain(x, spread+":Softplus")
			if training {
				n.op(Add, n.op("Div", n.op("Sub", y, m), s), n.op("Log", s))
			} else {
				n.op(Add, m, n.op(Mul, s, y))
			}
		}
	}
	gan := func(training bool, generator, discriminator string) func(*net) {
		return func(n *net) {
			made := n.chain(n.input("noise"), generator)
			if n.chain(n.input("real"), discriminator); training {
				n.chain(made, discriminator)
			}
		}
	}
	products := func(fromLeft bool, a, b, c string) func(*net) {
		return func(n *net) {
			x := n.input("")
			if fromLeft {
				n.op(MatMul, n.op(MatMul, n.chain(x, a), n.chain(x, b)), n.chain(x, c))
			} else {
				n.op(MatMul, n.chain(x, a), n.op(MatMul, n.chain(x, b), n.chain(x, c)))
			}
		}
	}
	pairwise := func(rows, columns string) func(*net) {
		return func(n *net) {
			x := n.input("")
			n.chain(n.op(Add, n.chain(x, rows), n.op(Transpose, n.chain(x, columns))), "out:3")
		}
	}
	crossing := func(scale, offset string) func(*net) {
		return func(n *net) {
			x := n.input("")
			crossed := n.op(Add, n.op(Mul, x, n.weight(scale, 4)), n.weight(offset, 4))
			n.chain(n.op(Concat, crossed, n.chain(x, "deep")), "out:3")
		}
	}
	// tied is a Boltzmann machine, whose pass only feeds the update of its weights.
	tied := func(hidden, visible string) func(*net) {
		return func(n *net) {
			x, w := n.input(""), n.weight("w", 4, 4)
			for _, bias := range []string{hidden, visible} {
				x = n.op("Sigmoid", n.op(Add, n.op(MatMul, x, w), n.weight(bias, 4)))
			}
			n.op(Assign, w, x)
		}
	}
	blend := func(asLerp bool) func(*net) {
		return func(n *net) {
			x := n.input("")
			gate, value := n.chain(x, "gate:Sigmoid"), n.chain(x, "value:Tanh")
			y := n.op(Add, n.op(Mul, gate, x), n.op(Mul, n.op("Sub", n.op(Const), gate), value))
			if asLerp {
				y = n.op(Add, value, n.op(Mul, gate, n.op("Sub", x, value)))
			}
			n.chain(y, "out:3")
		}
	}
	mixer := func(product, added, multiplied string) func(*net) {
		return func(n *net) {
			x := n.input("")
			n.op(product, n.op(Add, n.chain(x, "in:5"), n.chain(x, added)), n.chain(x, multiplied))
		}
	}
	// blocks are pairs of layers, of which the first is a product's left factor.
	blocks := func(layers string) func(*net) {
		return func(n *net) {
			x := n.chain(n.input(""), "in:5")
			for pair := range slices.Chunk(strings.Fields(layers), 2) {
				x = n.chain(n.op(MatMul, n.chain(x, pair[0]), n.chain(x, pair[1])), "after"+slices.Min(pair)+":5")
			}
		}
	}
	outer := func(turned bool) func(*net) {
		return func(n *net) {
			x := n.input("")
			a, b := n.chain(x, "a"), n.chain(x, "b")
			if turned {
				n.op(Transpose, n.op(MatMul, b, a), n.Add(Node{Op: Const, Numbers: []float64{0, 3, 2, 1}}))
			} else {
				n.op(MatMul, a, b)
			}
		}
	}
	directions := func(reversal, forward, backward string) func(*net) {
		return func(n *net) {
			x, steps := n.input(""), n.Add(Node{Op: Const, Numbers: []float64{1, -1}})
			n.chain(n.op(Add, n.chain(x, forward), n.chain(n.op(reversal, x, n.op(Const), n.op(Const), steps), backward)), "out:3")
		}
	}
	lookups := func(gathers bool, users, items string) func(*net) {
		return func(n *net) {
			rows := func(input, key string) Value {
				if gathers {
					return n.op(Gather, n.weight(key, 9, 4), n.input(input))
				}
				return n.op(MatMul, n.op("OneHot", n.input(input)), n.weight(key, 9, 4))
			}
			n.op(Mul, rows("user", users), rows("item", items))
		}
	}
	coupled := func(join, first, second string) func(*net) {
		return func(n *net) {
			x := n.chain(n.input(""), "in:5")
			n.chain(n.op(join, x, n.chain(x, first+" "+second)), "out:3")
		}
	}
	// decoder has either a second head, or a skip connection of that shape.
	decoder := func(skips bool) func(*net) {
		return func(n *net) {
			x := n.chain(n.input(""), "in:5")
			y := n.chain(x, "mid:6 up:7")
			if skips {
				y = n.op(Add, y, n.chain(x, "extra"))
			} else {
				n.chain(y, "extra")
			}
			n.chain(y, "out:3")
		}
	}
	for name, c := range map[string]struct {
		saved, wanted                             func(*net)
		seeds, read, sources, misplaced, unproven string
	}{
		"a row in another order":       {saved: row("a b c"), wanted: row("b a c"), read: "a b c", sources: "b=a a=b c", misplaced: "a b"},
		"chosen names stand":           {saved: row("a b c"), wanted: row("b a c"), read: "a b c", seeds: "a b c"},
		"another head":                 {saved: row("a b out:3"), wanted: row("x y head:5"), sources: "x=a y=b head=out"},
		"a longer head":                {saved: row("a b out:3"), wanted: row("x y wide:9 head:5"), sources: "x=a y=b"},
		"one more of a row may be any": {saved: row("in:5 a b out:3"), wanted: row("in:5 x y z out:3"), sources: "in out"},
		"a new dilation in a row": {saved: row("in:5 a:d2 b:d8 out:3"), wanted: row("in:5 a:d2 b:d4 c:d8 out:3"),
			read: "in a b out", sources: "in a c=b out"},
		"one removed and one added":          {saved: row("in:5 a b mid:6 c out:3"), wanted: row("in:5 x mid:6 y z out:3")},
		"activations change places in a row": {saved: row("a:Relu b:Tanh"), wanted: row("a:Tanh b:Relu"), read: "a b", sources: "a b"},
		"all dilations double": {saved: fork(Add, "a:d2", "b:d4", "c:d6"), wanted: fork(Add, "a:d4", "b:d8", "c:d12"),
			read: "in a b c out", sources: "in out"},
		"gates change places": {saved: fork(Mul, "a:Tanh", "b:Sigmoid"), wanted: fork(Mul, "a:Sigmoid", "b:Tanh"),
			read: "in a b out", sources: "in a=b b=a out", misplaced: "a b"},
		"both gates get other activations": {saved: fork(Mul, "a:Relu", "b:Tanh"), wanted: fork(Mul, "a:Tanh", "b:Elu"),
			read: "in a b out", sources: "in out", unproven: "a b"},
		"twins change places whole": {saved: fork(Add, "a b", "c d"), wanted: fork(Add, "c d", "a b"), read: "in a b c d out", sources: "in out"},
		"twins are crossed": {saved: fork(Add, "a b", "c d"), wanted: fork(Add, "a d", "c b"),
			read: "in a b c d out", sources: "in out", misplaced: "a b c d"},
		"a shortcut among twins": {saved: fork(Add, "a b", "c d", "e"), wanted: fork(Add, "b c", "d e", "a"),
			read: "in a b c d e out", sources: "in a=e out", misplaced: "a b c d e"},
		"serving takes the mean": {saved: vae(true, "h", "m", "v"), wanted: vae(false, "h", "m", "v"), read: "h m v g out", sources: "h m g out"},
		"serving takes the mean, which was made second": {saved: vae(true, "h", "m", "v"), wanted: vae(false, "h", "v", "m"),
			read: "h m v g out", sources: "h v=m g out", misplaced: "v", unproven: "m"},
		"a chain of products gets other brackets": {saved: products(true, "a", "b", "c"), wanted: products(false, "a", "b", "c"),
			read: "a b c", sources: "a b c"},
		"the factors of a chain change places": {saved: products(true, "a", "b", "c"), wanted: products(false, "c", "b", "a"),
			read: "a b c", sources: "c=a b a=c", misplaced: "a c"},
		"a transpose tells twins apart": {saved: pairwise("a", "b"), wanted: pairwise("b", "a"), read: "a b out", sources: "a=b b=a out", misplaced: "a b"},
		"vectors on the input change places": {saved: crossing("w", "b"), wanted: crossing("b", "w"),
			read: "w b deep out", sources: "b=w w=b deep out", misplaced: "b w"},
		"the biases of a tied layer change places": {saved: tied("a", "b"), wanted: tied("b", "a"),
			read: "w a b", sources: "w a=b b=a", misplaced: "a b"},
		"a new layer takes a dropped one's key": {saved: decoder(false), wanted: decoder(true),
			read: "in mid up extra out", sources: "in mid up out", misplaced: "extra"},
		"a blend is written as a lerp": {saved: blend(false), wanted: blend(true), read: "gate value out", sources: "out"},
		"a sum and a product at an output speak against the loader": {saved: mixer(MatMul, "a", "b"), wanted: mixer(Mul, "b", "a"),
			read: "in a b", sources: "in", unproven: "a b"},
		"siblings are crossed in one of several blocks":          {saved: blocks("a b c d"), wanted: blocks("b a"), read: "in a b aftera", misplaced: "a b", unproven: "in"},
		"a product is made the other way round, and turned back": {saved: outer(false), wanted: outer(true), read: "a b", sources: "a b"},
		"a slice that steps back is a reversal": {saved: directions("Reverse", "a", "b"), wanted: directions("StridedSlice", "b", "a"),
			read: "a b out", sources: "a=b b=a out", misplaced: "a b"},
		"a product with one-hot rows is a lookup": {saved: lookups(true, "a", "b"), wanted: lookups(false, "b", "a"),
			read: "a b", sources: "a=b b=a", misplaced: "a b"},
		"a layer is not added where its source was multiplied": {saved: coupled(Add, "a", "b"), wanted: coupled(Mul, "b", "a"),
			read: "in a b out", sources: "in out", unproven: "a b"},
		"an activation sets one twin apart": {saved: fork(Add, "a:Relu b", "c:Relu d"), wanted: fork(Add, "a:Elu b", "c:Relu d"),
			read: "in a b c d out", sources: "in out", unproven: "a b c d"},
		"a kept activation bears the loader out": {saved: fork(Mul, "a:Tanh", "b:Sigmoid"), wanted: fork(Mul, "a:Elu", "b:Sigmoid"),
			read: "in a b out", sources: "in out"},
		"serving takes the mean, in another order": {saved: vae(true, "h", "m", "v"), wanted: vae(false, "m", "h", "v"),
			read: "h m v g out", sources: "m=h h=m g out", misplaced: "h m"},
		"twins of two depths are crossed": {saved: sums("a", "b", "c", "d"), wanted: sums("c", "b", "a", "d"), read: "a b c d", misplaced: "a c"},
		"constant edges mark the neighbours": {saved: neighbours("a", "b"), wanted: neighbours("b", "a"),
			read: "a b", sources: "a=b b=a", misplaced: "a b"},
		"the query tells two attentions apart": {saved: crossAttention("a", "b"), wanted: crossAttention("b", "a"),
			read: "a b", sources: "a=b b=a", misplaced: "a b"},
		"the branches of an output":          {saved: where("a", "b"), wanted: where("b", "a"), read: "a b", sources: "a=b b=a", misplaced: "a b"},
		"a maximum is written the other way": {saved: maximum("a", "b"), wanted: maximum("b", "a"), read: "a b"},
		"an input is a label only in training": {saved: policy(true, "m", "s"), wanted: policy(false, "m", "s"),
			read: "m s", sources: "m s"},
		"only training repeats a shared net": {saved: gan(true, "a b", "c d out:1"), wanted: gan(false, "d b", "c a out:1"),
			read: "a b c d out", sources: "d=a b c a=d out", misplaced: "a d"},
		"a name tells twins apart":        {saved: fork(Add, "a b", "c d"), wanted: fork(Add, "a y", "c z"), seeds: "a c", sources: "in y=b z=d out"},
		"names and places disagree":       {saved: towers("l", "r"), wanted: towers("r", "l"), read: "l1 l2 r1 r2 out", sources: "out"},
		"nothing in common but one shape": {saved: row("a b:7 c:8"), wanted: row("x y:9")},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := Match(t.Context(), Sides{Wanted: reduce(t, c.wanted), Saved: reduce(t, c.saved), Seeds: keyMap(c.seeds), Read: keyMap(c.read)})
			require.NoError(t, err)
			assert.Equal(t, keyMap(c.sources), p.Sources)
			assert.ElementsMatch(t, strings.Fields(c.misplaced), p.Misplaced)
			assert.ElementsMatch(t, strings.Fields(c.unproven), p.Unproven)
		})
	}
}

func TestContrast(t *testing.T) {
	attention := func(query, key, value string) func(*net) {
		return func(n *net) {
			x := n.input("")
			scores := n.op("Softmax", n.op(MatMul, n.chain(x, query), n.chain(x, key)))
			n.op(MatMul, scores, n.chain(x, value))
		}
	}
	in := Sides{Wanted: reduce(t, attention("a", "c", "b")), Saved: reduce(t, attention("a", "b", "c")), Read: keyMap("a b c")}
	p, err := Match(t.Context(), in)
	require.NoError(t, err)
	contrast := in.Contrast(p.Misplaced)
	assert.Equal(t, Contrast{WantedKey: "b", SavedKey: "b", Wanted: "feeds the softmax's values", Saved: "feeds the softmax's keys"}, contrast)
}

// largeNets have about as many nodes as they are asked for. A prefix goes before their keys.
var largeNets = map[string]func(n *net, prefix string, nodes int){
	"deep": func(n *net, prefix string, nodes int) {
		x := n.input("")
		for i := range nodes / 4 {
			x = n.op(Add, x, n.chain(x, fmt.Sprint(prefix, i, ":Relu")))
		}
	},
	"wide": func(n *net, prefix string, nodes int) {
		x := n.input("")
		sum := x
		for i := range nodes / 3 {
			sum = n.op(Add, sum, n.chain(x, fmt.Sprint(prefix, i)))
		}
	},
	"one weight everywhere": func(n *net, prefix string, nodes int) {
		x, w := n.input(""), n.weight(prefix+"0", 4, 4)
		for range nodes {
			x = n.op(MatMul, x, w)
		}
	},
	"biases": func(n *net, prefix string, nodes int) {
		x := n.chain(n.input(""), prefix+"0")
		for i := range nodes / 2 {
			x = n.op(Add, x, n.weight(fmt.Sprint(prefix, i+1), 4))
		}
	},
	"circles": func(n *net, prefix string, nodes int) {
		ops := []string{Identity, Loop, Add, MatMul, Tuple, Either, Concat}
		n.chain(n.input(""), prefix+"0")
		for i := range int32(nodes) {
			n.op(ops[i%7], Value{Node: (i + 10) % int32(nodes)}, Value{Node: i * 7 % int32(nodes)}, Value{Node: 2})
		}
	},
}

func matchLarge(t testing.TB, name string, nodes int) (*Graph, *Pairing) {
	in := Sides{
		Wanted: reduce(t, func(n *net) { largeNets[name](n, "w", nodes) }),
		Saved:  reduce(t, func(n *net) { largeNets[name](n, "s", nodes) }),
	}
	p, err := Match(t.Context(), in)
	require.NoError(t, err)
	return in.Wanted, p
}

func TestLargeGraphs(t *testing.T) {
	const nodes = 60_000
	for name, pairs := range map[string]int{"deep": nodes / 4, "wide": 0, "one weight everywhere": 1, "biases": nodes/2 + 1, "circles": 1} {
		g, p := matchLarge(t, name, nodes)
		assert.Len(t, p.Sources, pairs, name)
		for wanted, saved := range p.Sources {
			require.Equal(t, wanted[1:], saved[1:], name)
		}
		_, isUsed := g.Use("w0")
		assert.True(t, isUsed, name)
	}
}

func BenchmarkLargeGraphs(b *testing.B) {
	for name := range largeNets {
		for _, nodes := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(name, "/", nodes), func(b *testing.B) {
				for b.Loop() {
					matchLarge(b, name, nodes)
				}
			})
		}
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g := reduce(t, row("a b"))
	_, err := Match(ctx, Sides{Wanted: g, Saved: g})
	require.ErrorIs(t, err, context.Canceled)
	_, err = Reduce(ctx, g.Flow)
	require.ErrorIs(t, err, context.Canceled)
}
